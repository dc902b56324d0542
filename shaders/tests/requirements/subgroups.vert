#version 450
// target-env: vulkan1.1
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
void main() { gl_Position = vec4(subgroupQuadSwapVertical(int64_t(gl_VertexIndex))); }
