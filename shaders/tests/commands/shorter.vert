#version 450

layout(binding = 0) uniform Lights { vec4 lights[2]; vec4 ambient; };
layout(push_constant) uniform Placement { vec3 tint; float scale; };

void main() {
    gl_Position = ambient * scale;
}
