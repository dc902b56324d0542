#version 450

layout(binding = 0) writeonly buffer Squares { uint squares[]; };

void main() {
    squares[gl_VertexIndex] = gl_VertexIndex * gl_VertexIndex;
    gl_Position = vec4(0.0);
}
