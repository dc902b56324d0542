#version 460
// One descriptor, for a given layout to make mutable.
layout(binding = 0) buffer Total { float value; } total;

void main() { total.value = 1.0; }
