#version 450

layout(binding = 0) uniform Lights { vec4 ambient; };
layout(binding = 1) writeonly buffer Result { vec4 value; };

void main() {
    value = ambient;
}
