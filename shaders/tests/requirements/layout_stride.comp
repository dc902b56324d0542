#version 450
// A stride of 12.
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, scalar) buffer Points { vec3 points[]; };
void main() {}
