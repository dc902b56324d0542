#version 450
// The float lies in the padding after the struct.
#extension GL_EXT_scalar_block_layout : require
struct Ray { vec3 direction; };
layout(binding = 0, scalar) buffer Data { Ray ray; float range; };
void main() {}
