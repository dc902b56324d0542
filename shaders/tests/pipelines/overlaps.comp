#version 460
// target-env: vulkan1.2
// Constants can grow an array over the member after it: behind an address, and in an unused block.
#extension GL_EXT_buffer_reference : require
layout(constant_id = 0) const int REACHED = 2;
layout(constant_id = 1) const int IDLE = 2;
layout(buffer_reference) buffer Record { uint values[REACHED]; uint sum; };
layout(binding = 0) buffer Idle { uint values[IDLE]; uint sum; } idle;
layout(push_constant) uniform Parameters { Record record; };

void main() { record.sum = record.values[0]; }
