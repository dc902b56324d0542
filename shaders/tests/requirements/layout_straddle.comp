#version 450
// Strides and offsets are aligned, and only the second element's vector straddles.
#extension GL_EXT_scalar_block_layout : require
struct Item { float weight; vec2 uv; float rest[3]; };
layout(binding = 0, scalar) buffer Items { Item items[2]; };
void main() {}
