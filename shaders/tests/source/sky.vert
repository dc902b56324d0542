// glslang-flags: -gVS
#version 450
#extension GL_GOOGLE_include_directive : require
#include "camera.h"

layout(push_constant) uniform Object { mat4 model; } object;
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 outNormal;
layout(location = 1) out vec3 outWorld;
layout(location = 2) out vec2 outTaps[2];

void main() {
    gl_Position = camera.view * object.model * vec4(position, 1);
    outNormal = position;
    outWorld = position;
    outTaps = vec2[](position.xy, position.yz);
}
