#version 460
// Lists a buffer, an image, push constants and an input that it never uses.
// target-env: vulkan1.2
layout(set = 0, binding = 0) uniform Used { float depth; } used;
layout(set = 0, binding = 1) uniform Nameless { float spare; };
layout(set = 1, binding = 0) uniform sampler2D spare_image;
layout(push_constant) uniform Push { float spare; } spare_push;
layout(location = 0) in vec2 spare_input;

float fetch() { return used.depth; }

void main() { gl_FragDepth = fetch(); }
