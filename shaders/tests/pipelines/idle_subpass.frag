#version 460
// Declares an input attachment, as a shared header might, and never reads it.
layout(input_attachment_index = 0, binding = 0) uniform subpassInput previous;
layout(location = 0) out vec4 color;

void main() { color = vec4(1); }
