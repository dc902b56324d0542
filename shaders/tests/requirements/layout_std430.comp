#version 450
// A stride of 4 in a uniform block.
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, std430) uniform Weights { float weights[4]; };
void main() {}
