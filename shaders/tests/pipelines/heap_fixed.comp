#version 460
// target-env: vulkan1.2
// Two arrays of a fixed length on one binding, which only a given layout can make mutable.
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0) uniform texture2D textures[2];
layout(binding = 0) buffer Total { float value; } totals[2];

void main() { totals[1].value = texelFetch(textures[0], ivec2(0), 0).x; }
