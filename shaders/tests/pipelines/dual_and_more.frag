// Dual-source blending allows outputs only at the first location or two.
#version 450

layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 coverage;
layout(location = 3) out vec4 spare;

void main() {
    color = vec4(1);
    coverage = vec4(1);
    spare = vec4(1);
}
