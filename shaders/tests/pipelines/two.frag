#version 460
layout(push_constant) uniform Paint { vec4 color; };
layout(location = 0) out vec4 first;
layout(location = 1) out vec2 second;

void main() {
    first = color;
    second = color.rg;
}
