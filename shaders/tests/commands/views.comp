#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform sampler2DArray layers;
layout(set = 0, binding = 2) uniform samplerCube sky;
layout(set = 0, binding = 3) uniform sampler3D volume;
layout(set = 0, binding = 4) uniform usampler2D stencil;

void main() {
    result.values[0] = vec4(
        texelFetch(layers, ivec3(0, 0, 1), 0).r,
        textureLod(sky, vec3(0.0, -1.0, 0.0), 0.0).r,
        texelFetch(volume, ivec3(0, 0, 1), 0).r,
        texelFetch(stencil, ivec2(0), 0).r);
}
