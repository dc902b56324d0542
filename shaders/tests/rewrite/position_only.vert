#version 460
// gl_PerVertex has no gl_PointSize.
// target-env: vulkan1.2
out gl_PerVertex { vec4 gl_Position; };

void main() { gl_Position = vec4(0.0); }
