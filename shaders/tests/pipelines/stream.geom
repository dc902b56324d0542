#version 450
// A point in the top left pixel, on stream 1.
layout(triangles) in;
layout(points, max_vertices = 1) out;
layout(stream = 1) out gl_PerVertex { vec4 gl_Position; float gl_PointSize; };

void main() {
    gl_Position = vec4(-0.75, -0.75, 0.5, 1);
    gl_PointSize = 1;
    EmitStreamVertex(1);
}
