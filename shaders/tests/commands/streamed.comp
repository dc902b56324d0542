#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 0) uniform usampler2D pictures[];
layout(set = 0, binding = 1) readonly buffer Source { uint values[]; } sources[];
layout(push_constant) uniform Parameters { uint picture; uint source; };
layout(set = 1, binding = 0) writeonly buffer Sum { uint values[]; } sum;

layout(local_size_x = 4, local_size_y = 4) in;

void main() {
    uint i = gl_LocalInvocationIndex;
    uint texel = texelFetch(pictures[picture], ivec2(gl_LocalInvocationID), 0).r;
    sum.values[i] = texel ^ sources[source].values[i];
}
