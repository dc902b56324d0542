#version 460
// Reads the size of its input, and emits to a stream.
// target-env: vulkan1.2
layout(points) in;
layout(points, max_vertices = 1) out;

void main() {
    gl_Position = vec4(gl_in[0].gl_PointSize);
    EmitStreamVertex(0);
}
