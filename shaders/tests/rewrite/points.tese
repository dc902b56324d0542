#version 460
// Tessellates into points.
// target-env: vulkan1.2
layout(triangles, point_mode) in;

void main() { gl_Position = gl_in[0].gl_Position * gl_TessCoord.x; }
