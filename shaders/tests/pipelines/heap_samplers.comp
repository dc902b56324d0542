#version 460
// target-env: vulkan1.2
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D pictures[];
layout(binding = 0) buffer Total { float value; } totals[];

void main() {
    uint first = gl_WorkGroupID.x;
    totals[first + 1].value = textureLod(pictures[first], vec2(0.5), 0.0).x;
}
