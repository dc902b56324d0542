#version 450

// y = a * x + y + BIAS
layout(constant_id = 0) const uint GROUP_SIZE = 32;
layout(constant_id = 1) const float BIAS = 0.0;
layout(local_size_x = 32, local_size_x_id = 0) in;

layout(set = 0, binding = 0) readonly buffer X { float values[]; } x;
layout(set = 0, binding = 1) buffer Y { float values[]; } y;
layout(push_constant) uniform Parameters { float a; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < y.values.length()) {
        y.values[i] = a * x.values[i] + y.values[i] + BIAS;
    }
}
