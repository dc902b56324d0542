// It differs from sky.vert only in ways that people mean.
#version 450

layout(binding = 0) uniform View { mat4 world_to_eye; } shorter;
layout(push_constant) uniform Material { vec4 _pad[4]; vec4 albedo; } material;
layout(location = 0) in vec3 inNormal;
layout(location = 1) in vec3 renamed;
layout(location = 2) in vec2 v_taps[2];
layout(location = 0) out vec4 outColor;

void main() {
    outColor = shorter.world_to_eye * material.albedo * vec4(inNormal + renamed, v_taps[1].x);
}
