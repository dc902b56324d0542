// target-env: vulkan1.2
#version 450
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(push_constant) uniform Parameters { Word source; Word doubled; };

void main() {
    doubled.value = 2 * source.value;
}
