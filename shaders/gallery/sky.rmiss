#version 460
#extension GL_EXT_ray_tracing : require
// target-env: vulkan1.3

struct Hit { vec3 color; float gloss; vec3 normal; float reach; };
layout(location = 0) rayPayloadInEXT Hit hit;

void main() {
    float rise = smoothstep(-0.2, 0.35, gl_WorldRayDirectionEXT.y);
    hit = Hit(mix(vec3(0.8, 0.85, 0.95), vec3(0.15, 0.35, 0.8), rise), 0.0, vec3(0.0), -1.0);
}
