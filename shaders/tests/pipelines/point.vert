#version 460
// Pixel (1, 1) of 4 x 4, with no size.
void main() { gl_Position = vec4(-0.25, -0.25, 0, 1); }
