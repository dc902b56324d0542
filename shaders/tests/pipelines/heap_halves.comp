#version 460
// target-env: vulkan1.2
// A separate image, which may be the image of a combined image sampler. `pictures` is never read.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0) uniform texture2D textures[];
layout(binding = 0) uniform sampler2D pictures[];
layout(binding = 0) buffer Total { float value; } totals[];

void main() {
    uint first = gl_WorkGroupID.x;
    totals[first + 1].value = texelFetch(textures[first], ivec2(0), 0).x;
}
