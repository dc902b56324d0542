#version 460
#extension GL_EXT_ray_tracing : require
// target-env: vulkan1.3

struct Hit { vec3 color; float gloss; vec3 normal; float reach; };
layout(location = 0) rayPayloadInEXT Hit hit;

void main() {
    ivec2 square = ivec2(floor((gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT).xz));
    vec3 color = vec3(((square.x + square.y) & 1) == 0 ? 0.85 : 0.4);
    hit = Hit(color, 0.0, vec3(0.0, 1.0, 0.0), gl_HitTEXT);
}
