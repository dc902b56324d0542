#version 450

layout(set = 0, binding = 0) uniform Camera { mat4 view; } camera;
layout(location = 0) in vec3 position;
layout(location = 0) out vec2 place;

void main() {
    place = position.xy;
    gl_Position = camera.view * vec4(position, 1.0);
}
