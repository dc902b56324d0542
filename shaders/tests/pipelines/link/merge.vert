#version 460
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 0) uniform Camera { vec4 eye; } camera;
layout(set = 0, binding = 1) uniform texture2D heights;
layout(set = 0, binding = 3) readonly buffer Words { uint words[]; };
layout(set = 0, binding = 3) readonly buffer Vectors { vec4 vectors[]; };
layout(set = 0, binding = 7) uniform Spare { vec4 never_read; } spare;
layout(set = 2, binding = 0) uniform sampler2D layers[2];
layout(push_constant) uniform Placement { vec4 shift; };

void main() {
    gl_Position = camera.eye + texelFetch(heights, ivec2(0), 0) + vectors[words[0]]
        + textureLod(layers[1], vec2(0), 0) + shift;
}
