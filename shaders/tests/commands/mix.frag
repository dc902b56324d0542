#version 450

layout(binding = 0) uniform usampler2D picture;
layout(binding = 1) readonly buffer Source { uint values[]; } source;
layout(location = 0) out uint mixed;

void main() {
    ivec2 at = ivec2(gl_FragCoord);
    mixed = texelFetch(picture, at, 0).r ^ source.values[at.y * 4 + at.x];
}
