#version 460
// target-env: vulkan1.2
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Result { uint value; } result;
layout(binding = 1) readonly buffer Input { uint value; } inputs[];
layout(push_constant) uniform Choice { uint index; };

void main() { result.value = inputs[index].value; }
