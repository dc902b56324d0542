#version 450

// Counts the steps that take each number to 1: halve it if even, else triple it and add 1.

layout(constant_id = 0) const uint GROUP_SIZE = 32;
layout(local_size_x_id = 0) in;

layout(binding = 0) writeonly buffer Steps { uint at[]; } steps;
layout(push_constant) uniform Range { uint first; };

void main() {
    uint index = gl_GlobalInvocationID.x, count = 0;
    if (index >= steps.at.length()) return;
    for (uint n = first + index; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) count++;
    steps.at[index] = count;
}
