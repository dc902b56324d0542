#version 450

layout(binding = 0) uniform sampler2D depth;
layout(location = 0) out float shade;

void main() {
    shade = texelFetch(depth, ivec2(gl_FragCoord), 0).r;
}
