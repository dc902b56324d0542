#version 460
// target-env: vulkan1.3
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
layout(constant_id = 0) const bfloat16_t BRAIN = bfloat16_t(1.5);
layout(constant_id = 1) const floate4m3_t FINE = floate4m3_t(0.25);
layout(constant_id = 2) const floate5m2_t WIDE = floate5m2_t(-2.0);
layout(binding = 0) buffer Weights { floate4m3_t fine; floate5m2_t wide; bfloat16_t brain; bf16vec2 pair; } weights;

void main() {
    weights.brain = BRAIN;
    weights.fine = FINE;
    weights.wide = WIDE;
}
