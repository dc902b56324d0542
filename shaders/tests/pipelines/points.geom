#version 460
// A point and its mirror image, with no sizes.
layout(points) in;
layout(points, max_vertices = 2) out;

void main() {
    gl_Position = gl_in[0].gl_Position;
    EmitVertex();
    gl_Position = gl_in[0].gl_Position * vec4(-1, -1, 1, 1);
    EmitVertex();
}
