#version 460
// Emits in a loop and in a helper.
// target-env: vulkan1.2
layout(points) in;
layout(points, max_vertices = 4) out;

void emit(vec4 position) {
    gl_Position = position;
    EmitVertex();
}

void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = vec4(i);
        EmitVertex();
    }
    emit(gl_in[0].gl_Position);
}
