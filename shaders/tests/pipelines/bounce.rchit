#version 460
// Traces away from the scene, and adds 100 to what that brings.
// target-env: vulkan1.2
#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadInEXT uint payload;

void main() {
    traceRayEXT(scene, 0, 0xff, 0, 1, 0, vec3(0), 0, vec3(0, 0, -1), 9, 0);
    payload += 100;
}
