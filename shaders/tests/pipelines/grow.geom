#version 460
// A point becomes a green triangle that covers the viewport.
layout(points) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out vec4 shade;

void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = vec4((i & 1) * 4 - 1, (i & 2) * 2 - 1, 0, 1);
        shade = vec4(0, 1, 0, 1);
        EmitVertex();
    }
}
