#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform utexture2D counts;
layout(set = 1, binding = 0) uniform sampler smoothing;

void main() {
    result.values[0] = textureLod(usampler2D(counts, smoothing), vec2(0.5), 0.0);
}
