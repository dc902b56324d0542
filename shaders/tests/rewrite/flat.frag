#version 460
// Every kind of input that must be flat, beside some that need not. Tests strip the decoration.
// target-env: vulkan1.2
layout(location = 0) flat in int index;
layout(location = 0, component = 2) flat in ivec2 cell;
layout(location = 1) flat in dvec3 exact;
layout(location = 3) flat in uint list[2];
layout(location = 5) noperspective centroid in vec2 uv;
layout(location = 6) in Material { sample vec3 tint; flat uint layer; } material;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;

void main() {
    color = vec4(index + cell.x, exact.x, list[1], gl_PrimitiveID);
    weight = vec4(uv, material.tint.x, material.layer + gl_SampleID);
}
