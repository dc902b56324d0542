#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 1, binding = 0) uniform samplerCube cubes[];
layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(push_constant) uniform Parameters { uint index; };

void main() {
    result.values[0] = textureLod(cubes[index], vec3(1.0, 0.0, 0.0), 0.0);
    result.values[1] = textureLod(cubes[7], vec3(1.0, 0.0, 0.0), 0.0);
}
