#version 450

layout(push_constant) uniform Placement { float scale; };

void main() {
    gl_Position = scale * vec4(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0, 0.5, 1.0);
}
