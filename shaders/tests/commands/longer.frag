#version 450

layout(binding = 0) uniform Lights { vec4 lights[3]; };
layout(push_constant) uniform Paint { vec4 tint; };
layout(location = 0) out vec4 color;

void main() {
    color = tint * lights[2];
}
