#version 450

// egui's colours and textures are multiplied as they are: in sRGB, with alpha premultiplied.

layout(constant_id = 0) const bool TARGET_IS_SRGB = true;

layout(binding = 0) uniform sampler2D picture;

layout(location = 0) in vec2 picture_uv;
layout(location = 1) in vec4 tint;

layout(location = 0) out vec4 color;

void main() {
    color = tint * texture(picture, picture_uv);
    if (TARGET_IS_SRGB) {
        // The target encodes what it is given.
        vec3 curved = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
        color.rgb = mix(curved, color.rgb / 12.92, lessThan(color.rgb, vec3(0.04045)));
    }
}
