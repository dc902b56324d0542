#version 460
layout(binding = 0) buffer Result { double value; } result;

void main() { result.value /= 3; }
