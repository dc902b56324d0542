// Debug information names every global, used or not.
// target-env: vulkan1.3
// glslang-flags: -gVS
#version 450
#extension GL_EXT_debug_printf : require

layout(local_size_x = 8, local_size_y = 4) in;
layout(binding = 0) buffer Source { uint source; };
layout(binding = 1) buffer Target { uint target; };
layout(binding = 2) buffer Idle { uint idle; };

void main() {
    debugPrintfEXT("%u", source);
    target = 1;
}
