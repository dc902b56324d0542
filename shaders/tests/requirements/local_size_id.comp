#version 450
// target-env: vulkan1.3
layout(local_size_x_id = 0) in;
void main() {}
