// glslang-flags: -gVS
#version 450

layout(constant_id = 0) const uint WORDS = 4;
layout(binding = 0) buffer Totals { double total; } totals;
layout(binding = 1) uniform sampler2D pictures[2];
shared uint scratch[WORDS];

void main() {
    scratch[0] = uint(textureSize(pictures[1], 0).x);
    totals.total = scratch[gl_LocalInvocationIndex];
}
