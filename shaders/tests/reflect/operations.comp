// target-env: vulkan1.3
#version 460
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(constant_id = 1) const uint TILES = 2;
layout(local_size_x_id = 0, local_size_y = 2) in;

layout(binding = 0) buffer Loaded { uint loaded; };
layout(binding = 1) buffer Stored { uint stored; };
layout(binding = 2) buffer Summed { float summed; };
layout(binding = 3) buffer Split { float whole; };

shared uint64_t total = {};
shared vec3 tiles[TILES];
shared vec4 idle[100];

void main() {
    uint value = atomicLoad(loaded, gl_ScopeDevice, 0, 0);
    atomicStore(stored, value, gl_ScopeDevice, 0, 0);
    atomicAdd(total, subgroupAdd(uint64_t(value)));
    atomicAdd(summed, modf(tiles[0].x, whole));
}
