#version 450
// target-env: vulkan1.2
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar) buffer Node { Node next; vec3 position; };
layout(push_constant) uniform List { Node head; };
void main() { head.next.position = vec3(1); }
