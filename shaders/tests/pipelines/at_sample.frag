#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;

void main() { target = vec4(interpolateAtSample(uv, 1), 0, 1); }
