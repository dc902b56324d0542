#version 460
layout(binding = 0) buffer Result { vec4 value; } result;
layout(push_constant) uniform Table { vec4 rows[4096]; };

void main() { result.value = rows[0]; }
