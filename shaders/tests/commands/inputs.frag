#version 450

layout(input_attachment_index = 0, binding = 0) uniform usubpassInput earlier;
layout(location = 0) out uint next;

void main() {
    next = 2 * subpassLoad(earlier).r + 1;
}
