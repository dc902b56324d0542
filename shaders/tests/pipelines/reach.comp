#version 450
// Reads one element past the range that is bound.
layout(binding = 0) buffer Result { uint value; } result;
layout(binding = 1) readonly buffer Source { uint values[]; } source;

void main() { result.value = source.values[result.value]; }
