#version 460
// target-env: vulkan1.2
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint payload;

void main() { payload = 1; }
