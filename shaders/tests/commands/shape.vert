#version 450

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 shift;
layout(push_constant) uniform Parameters { float depth; float gain; };
layout(location = 0) flat out float vertexGain;

void main() {
    gl_Position = vec4(position + shift, depth, 1.0);
    vertexGain = gain;
}
