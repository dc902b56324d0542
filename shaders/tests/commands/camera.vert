#version 450

layout(binding = 0) uniform Longer { vec4 shift; vec3 light; float weights[2]; } longer;
layout(binding = 1) uniform Swapped { vec4 shift; vec4 tint; } swapped;
layout(binding = 2) uniform Mine { vec4 shift; } mine;
layout(binding = 3) uniform Stored { mat2 turn; int count; float rest[2]; } stored;

void main() {
    gl_Position = vec4(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0, 0.5, 1.0);
    gl_Position += longer.shift + swapped.shift + mine.shift + stored.turn[0].x;
}
