#version 460
layout(set = 0, binding = 1) uniform Scale { uint factor; } scale;
layout(set = 1, binding = 0) buffer Result { uint value; } result;
layout(push_constant) uniform Bias { uint bias; };

void main() { result.value = result.value * scale.factor + bias; }
