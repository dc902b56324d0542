#version 450
// A material whose set 1 is unlike that of `textured.frag`.
layout(set = 1, binding = 0) uniform Paint { vec4 color; } paint;
layout(location = 0) out vec4 target;

void main() { target = paint.color; }
