#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[];
layout(binding = 1) uniform Tint { vec4 value; } tints[4];
layout(push_constant) uniform Material { uint index; };
layout(location = 0) out vec4 color;
void main() { color = texture(textures[index], vec2(0)) * tints[index].value; }
