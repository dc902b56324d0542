#version 460
// Disagrees with merge.vert on a binding, and on an input.
layout(set = 0, binding = 0) uniform sampler2D sky;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;

void main() { target = texture(sky, uv); }
