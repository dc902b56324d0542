#version 450
// glslang-flags: -g0
// A kernel of a table, which has no names, and lacks constant 1 and binding 1.
layout(constant_id = 0) const uint COUNT = 1;
layout(constant_id = 2) const float SCALE = 1;
layout(constant_id = 3) const int OFFSET = 0;
layout(constant_id = 4) const bool NEGATES = false;
layout(binding = 0) readonly buffer A { float values[]; } a;
layout(binding = 2) writeonly buffer D { float values[]; } d;

void main() {
    for (uint i = 0; i < COUNT; i++) {
        float value = a.values[i] * SCALE + OFFSET;
        d.values[i] = NEGATES ? -value : value;
    }
}
