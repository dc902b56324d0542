#version 450
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(binding = 0) buffer Data { float sum; };
layout(binding = 1, r32f) uniform image2D heights;
shared uint64_t total;
void main() {
    atomicAdd(total, 1ul);
    atomicAdd(sum, 1.0);
    imageAtomicExchange(heights, ivec2(0), 1.0);
}
