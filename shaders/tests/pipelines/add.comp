#version 460
layout(set = 0, binding = 0) uniform Frame { uint value; } frame;
layout(set = 1, binding = 0) buffer Result { uint value; } result;

void main() { result.value += frame.value; }
