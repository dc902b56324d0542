#version 460
layout(xfb_buffer = 0, xfb_stride = 48) out;
layout(location = 0, xfb_offset = 16) out vec4 kept;

void main() {
    kept = vec4(1);
    gl_Position = vec4(0);
}
