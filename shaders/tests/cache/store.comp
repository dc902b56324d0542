#version 450
// Stores its constant.
layout(constant_id = 0) const uint VALUE = 1;
layout(constant_id = 1) const float SCALE = 1.0;
layout(constant_id = 2) const bool ENABLED = true;
layout(set = 0, binding = 0) buffer Result { uint value; } result;

uint scaled() { return ENABLED ? uint(float(VALUE) * SCALE) : 0; }

void main() { result.value = scaled(); }
