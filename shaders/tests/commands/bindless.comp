#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform sampler2D pictures[];
layout(push_constant) uniform Parameters { uint index; };

void main() {
    result.values[0] = textureLod(pictures[index], vec2(0.5), 0.0);
}
