#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require

layout(set = 0, binding = 0) uniform texture2D textures[];
layout(set = 1, binding = 0) writeonly buffer Result { vec4 value; } result;
layout(push_constant) uniform Parameters { uint index; };

void main() {
    result.value = texelFetch(textures[index], ivec2(0), 0);
}
