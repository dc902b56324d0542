// It links with sky.vert, and disagrees with it in every way that is warned of.
// glslang-flags: -gVS
#version 450

layout(binding = 0) uniform Camera {
    vec4 tint;
    mat4 view;
} camera;
layout(push_constant) uniform Material { vec4 albedo; } material;
layout(location = 0) in vec3 inWorld;
layout(location = 1) in vec3 inNormal;
layout(location = 3) in vec2 inTap;
layout(location = 0) out vec4 color;

void main() {
    color = camera.tint * material.albedo * vec4(inWorld + inNormal, inTap.x);
}
