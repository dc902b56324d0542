#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform texture2D pictures[2];
layout(set = 2, binding = 0) uniform sampler samplers[2];
layout(push_constant) uniform Parameters { float at; };

void main() {
    result.values[0] = textureLod(sampler2D(pictures[0], samplers[0]), vec2(at), 0.0);
    result.values[1] = textureLod(sampler2D(pictures[1], samplers[1]), vec2(at), 0.0);
}
