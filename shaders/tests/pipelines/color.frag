#version 460
layout(push_constant) uniform Paint { vec4 color; };
layout(location = 0) out vec4 target;

void main() { target = color; }
