#version 450

layout(location = 0) in vec3 position;
layout(location = 1) in dvec2 origin;
layout(location = 2, component = 2) in vec2 lightmap;
layout(location = 2) in float fade;
layout(location = 4) in mat3x2 transform;
layout(location = 7) in uint joints[2];
layout(location = 9) in float front[2];
layout(location = 9, component = 1) in float back[2];

void main() {
    gl_Position = vec4(position, fade);
}
