#version 460
// Constants size the workgroup, a descriptor array, and an array in the middle of a block.
// target-env: vulkan1.2
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int IMAGES = 2;
layout(constant_id = 2) const int DIVISOR = 1;
layout(constant_id = 3) const int WEIGHTS = 2;
layout(set = 0, binding = 0, r32f) uniform image2D images[IMAGES * 6 / DIVISOR];
layout(set = 0, binding = 1) uniform Filter { vec4 weights[WEIGHTS]; vec4 bias; } kernel;

void main() { imageStore(images[0], ivec2(gl_WorkGroupSize.xy), kernel.weights[0] + kernel.bias); }
