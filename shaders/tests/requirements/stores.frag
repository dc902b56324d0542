#version 450
// Writes no buffer, but does not say so.
layout(binding = 0) buffer Colors { vec4 first; } colors;
layout(location = 0) out vec4 color;
void main() { color = colors.first; }
