#version 450
// Reads a number through each kind of descriptor.
layout(set = 0, binding = 0) buffer Result { uint values[9]; } result;
layout(set = 0, binding = 2) uniform Block { uint value; } block;
layout(set = 0, binding = 3) uniform usampler2D combined[2];
layout(set = 0, binding = 4) readonly buffer Part { uint value; } parts[2];
layout(set = 2, binding = 0) uniform utexture2D separate;
layout(set = 2, binding = 1) uniform sampler nearest;
layout(set = 2, binding = 2, r32ui) readonly uniform uimage2D stored;
layout(set = 2, binding = 3) uniform utextureBuffer texels;
layout(set = 2, binding = 4, r32ui) readonly uniform uimageBuffer storedTexels;

// Past the edge, so that the sampler's mode decides.
const vec2 AT = vec2(1.25, 0.5);

void main() {
    result.values[0] = block.value;
    result.values[1] = textureLod(combined[0], AT, 0).x;
    result.values[2] = textureLod(combined[1], AT, 0).x;
    result.values[3] = parts[0].value;
    result.values[4] = parts[1].value;
    result.values[5] = textureLod(usampler2D(separate, nearest), AT, 0).x;
    result.values[6] = imageLoad(stored, ivec2(1, 0)).x;
    result.values[7] = texelFetch(texels, 1).x;
    result.values[8] = imageLoad(storedTexels, 1).x;
}
