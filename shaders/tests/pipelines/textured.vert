#version 450
layout(set = 0, binding = 0) uniform Frame { vec2 shift; } frame;
layout(location = 0) in vec3 position;
layout(location = 0) out vec2 uv;

void main() {
    uv = position.xy * 0.5 + 0.5;
    gl_Position = vec4(position.xy + frame.shift, position.z, 1);
}
