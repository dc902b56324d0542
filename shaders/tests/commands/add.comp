#version 450

layout(local_size_x = 4, local_size_x_id = 0) in;

layout(set = 0, binding = 0) writeonly buffer Sum { uint values[]; } sum;
layout(set = 1, binding = 0) readonly buffer Source { uint values[]; } source;
layout(set = 1, binding = 1) readonly buffer Spare { uint values[]; } spare;
layout(push_constant) uniform Parameters { uint amount; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < sum.values.length()) {
        sum.values[i] = source.values[i] + amount;
    }
}
