// Every kind of descriptor.
// target-env: vulkan1.2
#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_ray_query : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_image_int64 : require

layout(set = 2, binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 0) uniform sampler filtering;
layout(binding = 1) uniform usampler2DMSArray samples;
layout(binding = 2) uniform textureCube skies[];
layout(binding = 3, r64ui) uniform u64image3D counters;
layout(binding = 4) uniform isamplerBuffer table;
layout(binding = 5, rgba8) writeonly uniform imageBuffer texels;
layout(binding = 6) uniform Camera { vec4 eye; } cameras[3];
layout(binding = 7) buffer Log { uint lines[]; };
layout(binding = 7) readonly buffer Alias { vec4 first; } alias;
layout(set = 1, binding = 9, input_attachment_index = 2) uniform subpassInput albedo;
layout(set = 3, binding = 0) uniform sampler2D idle;
layout(push_constant) uniform Idle { float unread; };

layout(location = 0) out vec4 color;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(0), 0, vec3(1), 1);
    color = texture(samplerCube(skies[lines.length()], filtering), cameras[1].eye.xyz);
    color += texelFetch(samples, ivec3(0), 0) + texelFetch(table, 0) + subpassLoad(albedo);
    imageAtomicMax(counters, ivec3(0), 1ul);
    imageStore(texels, 0, alias.first);
}
