#version 460
// One clockwise triangle that covers the viewport.
layout(constant_id = 0) const float DEPTH = 0.5;

void main() { gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, DEPTH, 1); }
