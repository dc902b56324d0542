// Only OpLine, and source text that glslang puts comments before.
// glslang-flags: -g
#version 450

layout(location = 1) in vec4 world;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(1);
#line 100
    color *= world;
}
