#version 460
// A constant sizes the array that ends the push constants.
// target-env: vulkan1.2
layout(constant_id = 0) const int COUNT = 4;
layout(push_constant) uniform Push { float depths[COUNT]; } push;

void main() { gl_FragDepth = push.depths[COUNT - 1]; }
