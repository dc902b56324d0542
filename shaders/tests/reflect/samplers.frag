// Each way of sampling, on a sampler of its own.
#version 450

layout(constant_id = 0) const int PICK = 1;

layout(binding = 0) uniform sampler2D explicit_lod;
layout(binding = 1) uniform sampler2D implicit_lod;
layout(binding = 2) uniform sampler2D offset;
layout(binding = 3) uniform sampler2D gathered;
layout(binding = 4) uniform sampler2D fetched;
layout(binding = 5) uniform sampler2DShadow shadow;
layout(binding = 6) uniform samplerCube cube;
layout(binding = 7) uniform sampler2D measured;
layout(binding = 8) uniform sampler samplers[4];
layout(binding = 9) uniform texture2D images[4];
layout(binding = 10) uniform texture2DArray layers;

layout(location = 0) in vec3 uv;
layout(location = 0) out vec4 color;

vec4 look(texture2D image, sampler filtering) {
    return textureLod(sampler2D(image, filtering), uv.xy, 0);
}

vec4 look_at_third(texture2D choices[4], sampler filtering) {
    return look(choices[2], filtering);
}

void main() {
    color = textureLod(explicit_lod, uv.xy, 0) + texture(implicit_lod, uv.xy)
        + textureLodOffset(offset, uv.xy, 0, ivec2(1)) + textureGather(gathered, uv.xy)
        + texelFetch(fetched, ivec2(0), 0) + texture(shadow, uv) + textureLod(cube, uv, 0)
        + textureSize(measured, 0).x;
    color += look(images[PICK], samplers[0]) + look_at_third(images, samplers[0]);
    color += texture(sampler2DShadow(images[int(uv.z)], samplers[1]), uv);
    color += textureLod(sampler2DArray(layers, samplers[3]), uv, 0);
}
