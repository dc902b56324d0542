#version 460
// Samples a little past the right edge.
layout(binding = 0) uniform sampler2D maps[2];
layout(binding = 1) buffer Result { uint texels[2]; } result;

void main() {
    result.texels[0] = packUnorm4x8(textureLod(maps[0], vec2(1.25, 0.5), 0));
    result.texels[1] = packUnorm4x8(textureLod(maps[1], vec2(1.25, 0.5), 0));
}
