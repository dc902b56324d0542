#version 450

layout(binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(binding = 1) uniform texture2D picture;
layout(binding = 2) uniform sampler any;

void main() {
    result.values[0] = texelFetch(sampler2D(picture, any), ivec2(0), 1);
}
