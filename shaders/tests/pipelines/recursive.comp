#version 460
// target-env: vulkan1.2
// glslang-flags: -gV
// The debug information of a type that points to itself has to refer ahead.
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint value; };
layout(push_constant) uniform List { Node head; };

void main() { head.value = head.next.value; }
