#version 450

layout(set = 0, binding = 0) uniform texture2D pictures[4];
layout(set = 0, binding = 1) uniform sampler how[2];
layout(set = 1, binding = 0) writeonly buffer Result { vec4 values[]; } result;

void main() {
    result.values[0] = textureLod(sampler2D(pictures[0], how[0]), vec2(0.5), 0.0);
}
