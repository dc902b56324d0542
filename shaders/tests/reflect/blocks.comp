// target-env: vulkan1.2
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

struct Light {
    vec3 position;
    vec3 color;
};

layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node {
    Node next;
    uint value;
};

layout(binding = 0, std140) uniform Scene {
    mat3 normals;
    layout(row_major) mat4x3 view;
    Light lights[4];
    float exposure;
} scene;

layout(binding = 1, scalar) buffer Points {
    Node head;
    float exposure;
    vec3 points[];
};

layout(push_constant) uniform Push {
    layout(offset = 24) float late;
    layout(offset = 16) uint early;
};

void main() {
    head.next.value = uint(scene.exposure + late);
}
