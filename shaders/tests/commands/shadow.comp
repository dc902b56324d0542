#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform sampler2DShadow shadow;

void main() {
    float near = textureLod(shadow, vec3(0.5, 0.5, 0.25), 0.0);
    float far = textureLod(shadow, vec3(0.5, 0.5, 0.75), 0.0);
    result.values[0] = vec4(near, far, 0.0, 0.0);
}
