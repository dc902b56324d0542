#version 450
// Needs nothing: std140 and std430 where they belong, and constant indices.
struct Light { vec3 direction; float range; };
layout(binding = 0) uniform Scene { float scale; vec2 shift; mat3 basis; Light lights[2]; } scene[2];
layout(binding = 1) buffer Results { float first; float rest[]; };
void main() { rest[0] = scene[1].scale; }
