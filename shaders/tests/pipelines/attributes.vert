#version 460
layout(location = 0) in vec2 position;
layout(location = 1) in vec4 color;
layout(location = 2) in mat2 transform;
layout(location = 0) out vec4 shade;

void main() {
    gl_Position = vec4(transform * position, 0, 1);
    shade = color;
}
