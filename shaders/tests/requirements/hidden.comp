#version 460
// target-env: vulkan1.2
// Each line needs a feature that no capability tells of.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_texture_offset_non_const : require
#extension GL_EXT_uniform_buffer_unsized_array : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_rotate : require
layout(binding = 0) buffer Data { uint64_t wide; int word; vec4 color; } data;
layout(binding = 1) uniform sampler2D picture;
layout(binding = 2) uniform Endless { vec4 colors[]; } endless;

void main() {
    data.word += int(bitCount(data.wide));
    data.color += textureLodOffset(picture, vec2(0.5), 0.0, ivec2(data.word));
    data.word += subgroupBroadcast(data.word, gl_WorkGroupID.x);
    data.word += subgroupClusteredRotate(data.word, 1, 2);
    data.color += endless.colors[data.word];
}
