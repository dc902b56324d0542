#version 450

// Turns each group's values into their running sums, and notes the group's total.

layout(constant_id = 0) const uint GROUP_SIZE = 64;
layout(local_size_x_id = 0) in;

layout(binding = 0) buffer Values { uint at[]; } values;
layout(binding = 1) writeonly buffer Totals { uint at[]; } totals;

shared uint sums[GROUP_SIZE];

void main() {
    uint index = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
    bool is_inside = index < values.at.length();
    uint sum = is_inside ? values.at[index] : 0;
    for (uint reach = 1; reach < GROUP_SIZE; reach *= 2) {
        sums[lane] = sum;
        barrier();
        if (lane >= reach) sum += sums[lane - reach];
        barrier();
    }
    if (is_inside) values.at[index] = sum;
    if (lane == GROUP_SIZE - 1) totals.at[gl_WorkGroupID.x] = sum;
}
