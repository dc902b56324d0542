#version 460
// The green of the patch says how many vertices came in, in fifths.
layout(vertices = 3) out;
layout(location = 0) in vec4 shades[];
layout(location = 0) patch out vec4 tint;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_TessLevelOuter = float[](1, 1, 1, 1);
    gl_TessLevelInner = float[](1, 1);
    tint = vec4(shades[0].r, gl_PatchVerticesIn / 5.0, 0, 1);
}
