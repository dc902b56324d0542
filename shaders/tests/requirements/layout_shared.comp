#version 460
// target-env: vulkan1.2
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_scalar_block_layout : require
layout(scalar) shared Packed { vec3 points[4]; } packed;
layout(binding = 0) buffer Result { float value; } result;

void main() {
    packed.points[1] = vec3(1);
    result.value = packed.points[2].x;
}
