#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform sampler2D picture;

void main() {
    result.values[0] = textureLod(picture, vec2(0.5), 0.0);
}
