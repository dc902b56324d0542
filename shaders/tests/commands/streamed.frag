#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 0) uniform usampler2D pictures[];
layout(set = 0, binding = 1) readonly buffer Source { uint values[]; } sources[];
layout(push_constant) uniform Parameters { uint picture; uint source; };
layout(location = 0) out uint mixed;

void main() {
    ivec2 at = ivec2(gl_FragCoord);
    mixed = texelFetch(pictures[picture], at, 0).r ^ sources[source].values[at.y * 4 + at.x];
}
