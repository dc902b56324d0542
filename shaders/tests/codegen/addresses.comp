// target-env: vulkan1.2
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(constant_id = 0) const uint BINS = 3;

layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar) buffer Node {
    Node next;
    vec3 point;
    float16_t weight;
    int8_t tag;
};

layout(push_constant) uniform Push {
    Node head;
    uint count;
} push;

layout(binding = 0, std430) buffer Histogram {
    double total;
    uint bins[BINS];
};

void main() {
    bins[push.count] = uint(push.head.next.tag);
}
