#version 460
// Suits outputs.vert under other names, with a shorter vector and other interpolation.
layout(location = 0) noperspective in vec2 uv;
layout(location = 1) in vec3 tint;
layout(location = 2) flat in int index;
layout(location = 4) in Surface { vec3 normal; vec2 weights[2]; } surface;
layout(location = 0) out vec4 target;

void main() { target = vec4(uv + surface.weights[1], tint.x, index); }
