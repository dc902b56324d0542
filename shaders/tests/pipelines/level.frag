#version 460
// The name that the vertex stage has as id 0 is id 1 here.
layout(constant_id = 0) const float BLUE = 0;
layout(constant_id = 1) const float LEVEL = 0;
layout(location = 0) in float red;
layout(location = 0) out vec4 target;

void main() { target = vec4(red, LEVEL, BLUE, 1); }
