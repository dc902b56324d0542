#version 460
layout(constant_id = 0) const int REACH = 1;
layout(constant_id = 1) const int GATHER_REACH = 1;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out vec4 color;

void main() {
    color = textureOffset(picture, vec2(0.5), ivec2(REACH, 0));
    color += textureGatherOffset(picture, vec2(0.5), ivec2(0, GATHER_REACH));
}
