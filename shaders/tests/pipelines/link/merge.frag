#version 460
layout(set = 0, binding = 0) uniform View { vec4 eye; } view;
layout(set = 0, binding = 1) uniform sampler bilinear;
layout(set = 0, binding = 2) uniform texture2D albedo;
layout(set = 2, binding = 0) uniform sampler2D layers[5];
layout(push_constant) uniform Window { layout(offset = 8) vec2 low; vec2 high; };
layout(location = 0) out vec4 target;

void main() { target = view.eye + texture(sampler2D(albedo, bilinear), low) + texture(layers[4], high); }
