#version 460
// Sample masks as Vulkan wants them.
// target-env: vulkan1.2
void main() { gl_SampleMask[0] = gl_SampleMaskIn[0] & 5; }
