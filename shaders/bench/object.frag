#version 450

layout(set = 1, binding = 0) uniform Material { vec4 tint; } material;
layout(set = 1, binding = 1) uniform texture2D albedo;
layout(set = 1, binding = 2) uniform sampler smoothly;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

void main() {
    color = material.tint * texture(sampler2D(albedo, smoothly), place);
}
