// target-env: vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require

layout(location = 0) rayPayloadInEXT uint found;

void main() {
    found = gl_InstanceCustomIndexEXT;
}
