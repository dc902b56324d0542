#version 450

// One triangle that covers the screen. It hands on all that a fragment shader needs to paint it.

layout(push_constant) uniform Screen { float aspect; float seconds; };

layout(location = 0) out vec2 point;
layout(location = 1) out float time;

void main() {
    vec2 clip = 4.0 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) - 1.0;
    gl_Position = vec4(clip, 0.0, 1.0);
    point = clip * vec2(aspect, 1.0);
    time = seconds;
}
