#version 460
// target-env: vulkan1.2
#extension GL_EXT_ray_tracing : require
layout(constant_id = 0) const uint EXTRA = 0;
layout(shaderRecordEXT) buffer Material { uint value; };
layout(location = 0) rayPayloadInEXT uint payload;

void main() { payload = value + EXTRA; }
