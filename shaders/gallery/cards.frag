#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(binding = 0) uniform sampler smoothly;
layout(binding = 1) uniform texture2D textures[];

layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint card;
layout(location = 0) out vec4 color;

void main() {
    color = texture(nonuniformEXT(sampler2D(textures[nonuniformEXT(card)], smoothly)), uv);
}
