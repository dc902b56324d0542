#version 450

// egui's colours and textures are multiplied as they are: in sRGB, with alpha premultiplied.

layout(constant_id = 0) const bool TARGET_IS_SRGB = true;

layout(binding = 0) uniform sampler2D picture;

layout(location = 0) in vec2 picture_uv;
layout(location = 1) in vec4 tint;

layout(location = 0) out vec4 color;

vec3 decode(vec3 srgb) {
    return mix(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, lessThan(srgb, vec3(0.04045)));
}

void main() {
    color = tint * texture(picture, picture_uv);
    if (TARGET_IS_SRGB) {
        // Such a target blends in linear light. What a colour has beyond its alpha is added.
        vec3 covering = min(color.rgb, color.a);
        color.rgb = color.a * decode(covering / max(color.a, 1e-6)) + decode(color.rgb - covering);
    }
}
