#version 460
layout(triangles) in;
layout(location = 0) in vec4 tints[];

void main() { gl_Position = tints[0]; }
