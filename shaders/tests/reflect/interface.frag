#version 450
#extension GL_EXT_fragment_shader_barycentric : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

layout(location = 0, component = 2) noperspective in vec2 second;
layout(location = 0) noperspective in vec2 first;
layout(location = 1) flat in dvec3 wide;
layout(location = 3) centroid in f16vec4 narrow;
layout(location = 4) sample in mat3x2 basis;
layout(location = 7) pervertexEXT in vec3 corners[];
in Packed {
    layout(location = 12) flat int id;
    layout(location = 9) vec2 low;
    layout(location = 9, component = 2) vec2 high;
} block;

layout(location = 0, index = 1) out vec4 factor;
layout(location = 0, index = 0) out vec4 color;

layout(early_fragment_tests) in;

void main() {
    color = gl_FragCoord;
    gl_FragDepth = 0.5;
}
