#version 460
#extension GL_EXT_ray_tracing : require
// target-env: vulkan1.3

layout(shaderRecordEXT) buffer Material { vec3 color; float gloss; };

struct Hit { vec3 color; float gloss; vec3 normal; float reach; };
layout(location = 0) rayPayloadInEXT Hit hit;
hitAttributeEXT vec3 normal;

void main() {
    hit = Hit(color, gloss, normalize(normal), gl_HitTEXT);
}
