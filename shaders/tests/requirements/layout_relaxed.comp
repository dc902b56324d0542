#version 450
// The vector is not aligned, but stays inside 16 bytes.
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, scalar) uniform Sphere { float radius; vec3 center; };
void main() {}
