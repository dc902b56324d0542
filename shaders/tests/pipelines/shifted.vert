#version 460
layout(push_constant) uniform Placement { layout(offset = 16) vec4 shift; };

void main() { gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1) + shift; }
