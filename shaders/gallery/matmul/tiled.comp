#version 450

// Multiplies square matrices: each result is a row of `left` times a row of `right`.
// An invocation computes TILE x TILE results, from strips that its workgroup loads together.

layout(constant_id = 0) const uint GROUP = 8;
layout(constant_id = 1) const uint TILE = 4;
layout(local_size_x_id = 2, local_size_y_id = 3) in;

layout(push_constant) uniform Problem { uint size; };

// Each word is two halves, so this needs no 16-bit features.
layout(binding = 0) readonly buffer Left { uint pairs[]; } left;
layout(binding = 1) readonly buffer Right { uint pairs[]; } right;
layout(binding = 2) writeonly buffer Product { float values[]; } product;

const uint BLOCK = GROUP * TILE;
const uint STRIP_PAIRS = 8;

shared vec2 left_strip[BLOCK * STRIP_PAIRS];
shared vec2 right_strip[BLOCK * STRIP_PAIRS];

void main() {
    uvec2 block = gl_WorkGroupID.xy * BLOCK;
    uvec2 tile = gl_LocalInvocationID.xy * TILE;
    uint row_pairs = size / 2;

    float sums[TILE * TILE];
    for (uint i = 0; i < TILE * TILE; i++) sums[i] = 0.0;

    for (uint start = 0; start < row_pairs; start += STRIP_PAIRS) {
        for (uint i = gl_LocalInvocationIndex; i < BLOCK * STRIP_PAIRS; i += GROUP * GROUP) {
            uint offset = i / STRIP_PAIRS * row_pairs + start + i % STRIP_PAIRS;
            left_strip[i] = unpackHalf2x16(left.pairs[block.y * row_pairs + offset]);
            right_strip[i] = unpackHalf2x16(right.pairs[block.x * row_pairs + offset]);
        }
        barrier();
        for (uint pair = 0; pair < STRIP_PAIRS; pair++) {
            for (uint i = 0; i < TILE * TILE; i++) {
                vec2 a = left_strip[(tile.y + i / TILE) * STRIP_PAIRS + pair];
                vec2 b = right_strip[(tile.x + i % TILE) * STRIP_PAIRS + pair];
                sums[i] += dot(a, b);
            }
        }
        barrier();
    }

    uvec2 corner = block + tile;
    for (uint i = 0; i < TILE * TILE; i++) {
        product.values[(corner.y + i / TILE) * size + corner.x + i % TILE] = sums[i];
    }
}
