#version 450

layout(push_constant) uniform Placement { mat4 view; };

void main() {
    gl_Position = view * vec4(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0, 0.5, 1.0);
}
