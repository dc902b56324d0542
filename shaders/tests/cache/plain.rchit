#version 460
// target-env: vulkan1.2
#extension GL_EXT_ray_tracing : require
void main() {}
