#version 450
// Three rows of two make a stride of 8, which suits; two rows of three do not.
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, scalar, row_major) buffer Fine { mat2x3 tall; };
layout(binding = 1, scalar, row_major) buffer Tight { mat3x2 wide; };
void main() {}
