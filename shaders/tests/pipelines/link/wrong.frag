#version 460
// No input suits outputs.vert.
layout(location = 0) in vec3 uv;
layout(location = 2) flat in uint index;
layout(location = 3, component = 2) in float haze;
layout(location = 4) in Surface { vec3 normal; vec4 weights[2]; } surface;
layout(location = 9) in vec4 shadow;
layout(location = 0) out vec4 target;

void main() { target = vec4(uv.x, index, haze, 0) + surface.weights[1] + shadow; }
