#version 450
layout(binding = 0) readonly buffer Colors { vec4 first; };
layout(binding = 1) buffer Unused { vec4 spare; };
layout(location = 0) out vec4 color;
void main() { color = first; }
