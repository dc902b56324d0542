#version 450
#extension GL_EXT_nonuniform_qualifier : require

// Fills the G-buffer.

layout(binding = 0) uniform sampler smoothly;
layout(binding = 1) uniform texture2D textures[];

layout(location = 0) in vec3 world_normal;
layout(location = 1) in vec2 uv;
layout(location = 2) flat in uint texture_slot;

layout(location = 0) out vec4 albedo_and_glow;
layout(location = 1) out vec4 packed_normal;

void main() {
    albedo_and_glow =
        texture(nonuniformEXT(sampler2D(textures[nonuniformEXT(texture_slot)], smoothly)), uv);
    packed_normal = vec4(0.5 * world_normal + 0.5, 0.0);
}
