#version 460
layout(input_attachment_index = 0, binding = 0) uniform subpassInput previous;
layout(location = 0) out vec4 target;

void main() { target = subpassLoad(previous).grba; }
