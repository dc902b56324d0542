#version 450

layout(set = 1, binding = 0) uniform sampler2D tile;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 light;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(light * texture(tile, uv).r, 1.0);
}
