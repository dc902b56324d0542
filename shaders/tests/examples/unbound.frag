#version 450

layout(binding = 0) uniform Palette { vec4 paint; } palette;
layout(location = 0) out vec4 color;

void main() {
    color = palette.paint;
}
