#version 450

// Takes negative sums to zero, and packs them as halves for the next layer.

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Sums { vec2 pairs[]; } sums;
layout(binding = 1) writeonly buffer Activations { uint pairs[]; } activations;

void main() {
    uint pair = gl_GlobalInvocationID.x;
    activations.pairs[pair] = packHalf2x16(max(sums.pairs[pair], 0.0));
}
