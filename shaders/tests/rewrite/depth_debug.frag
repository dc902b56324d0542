#version 460
// Carries debug information that describes its variables.
// target-env: vulkan1.2
// glslang-flags: -gV
layout(constant_id = 0) const float SCALE = 2.0;
layout(push_constant) uniform Push { float bias; } push;
layout(set = 0, binding = 0) uniform sampler2D spare;

void main() { gl_FragDepth = push.bias * SCALE; }
