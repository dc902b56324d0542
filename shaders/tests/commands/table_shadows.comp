#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 1, binding = 0) uniform sampler2D flats[];
layout(set = 1, binding = 0) uniform sampler2DShadow shadows[];
layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(push_constant) uniform Parameters { uint index; };

void main() {
    result.values[0] = textureLod(flats[0], vec2(0.5), 0.0);
    result.values[1] = vec4(textureLod(shadows[index], vec3(0.5), 0.0));
}
