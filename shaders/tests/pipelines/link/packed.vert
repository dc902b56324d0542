#version 460
// Two inputs in one location, one that takes two, and one that is never read.
layout(location = 0) in vec2 uv;
layout(location = 0, component = 2) in float depth;
layout(location = 1) in dvec3 exact;
layout(location = 3) in uvec2 joints;
layout(location = 5) in int never_read;

void main() { gl_Position = vec4(uv, depth, exact.x + joints.x); }
