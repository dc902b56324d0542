#version 450
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(push_constant) uniform Tint { vec4 tint; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;

void main() { target = texture(albedo, uv) * tint; }
