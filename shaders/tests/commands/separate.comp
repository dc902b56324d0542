#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform texture2D picture;
layout(set = 0, binding = 2) uniform sampler smoothing;
// DXC puts an image and its sampler on one binding.
layout(set = 0, binding = 3) uniform texture2D aliased;
layout(set = 0, binding = 3) uniform sampler aliasedSampler;

void main() {
    result.values[0] = textureLod(sampler2D(picture, smoothing), vec2(0.5), 0.0);
    result.values[1] = textureLod(sampler2D(aliased, aliasedSampler), vec2(0.5), 0.0);
}
