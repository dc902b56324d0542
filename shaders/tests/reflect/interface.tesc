#version 450

layout(vertices = 4) out;

layout(location = 0) in vec2 uv[];
layout(location = 0) invariant out vec2 pairs[][2];
layout(location = 2) patch out float weights[3];

void main() {
    gl_out[gl_InvocationID].gl_Position = vec4(gl_in[0].gl_PointSize);
}
