#version 450

// A grid of cards, one for each instance, each a strip of four corners.

layout(push_constant) uniform Table { uvec2 grid; float seconds; };

layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint card;

void main() {
    card = gl_InstanceIndex;
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec2 cell = vec2(card % grid.x, card / grid.x);
    float size = 0.88 + 0.05 * sin(2.0 * seconds + 0.6 * (cell.x + cell.y));
    gl_Position = vec4(2.0 * (cell + 0.5 + size * (uv - 0.5)) / grid - 1.0, 0.0, 1.0);
}
