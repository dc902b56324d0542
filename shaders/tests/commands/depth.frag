#version 450

layout(push_constant) uniform Parameters { float depth; };

void main() {
    gl_FragDepth = depth;
}
