#version 450
layout(input_attachment_index = 1, set = 0, binding = 0) uniform subpassInput earlier;
layout(location = 0) out vec4 target;

void main() { target = subpassLoad(earlier); }
