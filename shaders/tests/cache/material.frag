#version 450
// Follows triangle.vert, and has resources for overrides to pick.
layout(constant_id = 0) const float GAIN = 1.0;
layout(set = 0, binding = 0) uniform Tuning { vec4 bias; } tuning;
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(location = 0) in vec3 tint;
layout(location = 0) out vec4 color;

void main() { color = GAIN * texture(albedo, tint.xy) + tuning.bias; }
