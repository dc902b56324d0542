#version 460
// target-env: vulkan1.3
#extension GL_EXT_long_vector : require
layout(constant_id = 0) const int LANES = 6;
layout(binding = 0) buffer Data { float first; vector<float, 9> nine; } data;
shared vector<float, LANES> lanes;

void main() {
    lanes[0] = data.first;
    data.nine[8] = lanes[1];
}
