#version 460
#extension GL_EXT_multiview : require
layout(location = 0) out vec4 target;

void main() { target = vec4(gl_ViewIndex / 255.0, 0, 0, 1); }
