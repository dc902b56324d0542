#version 450
#extension GL_EXT_nonuniform_qualifier : require

// The usual header of a bindless renderer, of which this shader uses one line.
layout(set = 1, binding = 0) uniform sampler2D flats[];
layout(set = 1, binding = 0) uniform samplerCube cubes[];
layout(set = 1, binding = 0) uniform usampler2D counts[];
layout(set = 1, binding = 0) uniform sampler2DShadow shadows[];
layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(push_constant) uniform Parameters { uint index; };

void main() {
    result.values[0] = textureLod(flats[index], vec2(0.5), 0.0);
}
