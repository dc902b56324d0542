#version 460
// The block starts at 16, and ends at 52 in a struct that is padded to 64.
// target-env: vulkan1.2
struct Plane { vec4 normal; float distance; };
layout(push_constant) uniform Push { layout(offset = 16) float bias; Plane plane; } push;

void main() { gl_FragDepth = push.bias + push.plane.distance; }
