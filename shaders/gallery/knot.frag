#version 450

layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 tint;
layout(location = 0) out vec4 color;

const vec3 LAMP = normalize(vec3(-0.4, 0.6, 0.7)), HALFWAY = normalize(LAMP + vec3(0.0, 0.0, 1.0));

void main() {
    vec3 outward = normalize(normal);
    float gleam = pow(max(dot(outward, HALFWAY), 0.0), 60.0);
    color = vec4(tint * (0.12 + max(dot(outward, LAMP), 0.0)) + 0.5 * gleam, 1.0);
}
