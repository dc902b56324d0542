#version 460
// target-env: vulkan1.2
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 2, local_size_y = 2) in;
layout(derivative_group_quadsKHR) in;
layout(binding = 0) buffer Result { float slope; } result;

void main() { result.slope = dFdx(float(gl_LocalInvocationID.x)); }
