// target-env: vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_ray_tracing_position_fetch : require

layout(location = 0) rayPayloadInEXT uint found;

void main() {
    vec3 corners[3] = gl_HitTriangleVertexPositionsEXT;
    found = uint(corners[0].y + corners[1].y + corners[2].y + 10.0);
}
