#version 450
#extension GL_EXT_debug_printf : require

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    debugPrintfEXT("values[%u] | is %u", index, values[index]);
}
