#version 450
layout(binding = 0, r32f) uniform writeonly image2D marks;
void main() { imageStore(marks, ivec2(gl_VertexIndex), vec4(1)); }
