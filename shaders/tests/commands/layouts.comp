// Gathers the same members from blocks of each layout.
#version 450
#extension GL_EXT_scalar_block_layout : require

struct Light {
    vec3 color;
    bool on;
};

#define MEMBERS { float first; vec3 direction; float weights[3]; mat2x3 frame; Light lights[2]; }

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(binding = 1, std140) uniform Wide MEMBERS wide;
layout(binding = 2, std430) readonly buffer Plain MEMBERS plain;
layout(binding = 3, scalar) readonly buffer Tight MEMBERS tight;
layout(binding = 4, std430, row_major) readonly buffer Rows MEMBERS rows;

#define GATHER(i, b) \
    result.values[3 * i] = vec4(b.first, b.direction); \
    result.values[3 * i + 1] = vec4(b.weights[2], b.frame[1]); \
    result.values[3 * i + 2] = vec4(b.lights[1].on, b.lights[1].color)

void main() {
    GATHER(0, wide);
    GATHER(1, plain);
    GATHER(2, tight);
    GATHER(3, rows);
}
