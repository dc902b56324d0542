// Debug information without the source.
// glslang-flags: -gV
#version 450

layout(location = 1) in vec4 world;
layout(location = 0) out vec4 color;

void main() {
    color = world;
}
