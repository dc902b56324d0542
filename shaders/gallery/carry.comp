#version 450

// Adds to each group's values the sum of all the groups before it.

layout(constant_id = 0) const uint GROUP_SIZE = 64;
layout(local_size_x_id = 0) in;

layout(binding = 0) buffer Values { uint at[]; } values;
layout(binding = 1) readonly buffer Totals { uint at[]; } totals;

void main() {
    uint index = gl_GlobalInvocationID.x, group = index / GROUP_SIZE;
    if (group > 0 && index < values.at.length()) values.at[index] += totals.at[group - 1];
}
