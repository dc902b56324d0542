#version 460
layout(location = 0, index = 0) out vec4 target;
layout(location = 0, index = 1) out vec4 coverage;

void main() {
    target = vec4(1);
    coverage = vec4(1, 0, 0.2, 1);
}
