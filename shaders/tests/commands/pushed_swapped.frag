#version 450

layout(push_constant) uniform Paint { vec4 tint; mat4 view; };
layout(location = 0) out vec4 color;

void main() {
    color = tint;
}
