#version 460
layout(push_constant) uniform Depth { float depth; };

void main() { gl_FragDepth = depth; }
