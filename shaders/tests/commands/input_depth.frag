#version 450

layout(input_attachment_index = 0, binding = 0) uniform subpassInput depth;
layout(location = 0) out float shade;

void main() {
    shade = subpassLoad(depth).r;
}
