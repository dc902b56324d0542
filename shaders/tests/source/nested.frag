// Against nested.vert: bindings 0 and 4 disagree, and the others are laid out alike.
#version 450

struct Light { vec3 place; uint reach; };
layout(binding = 0) readonly buffer Lights { int count; Light lights[]; };
layout(binding = 1) uniform Weights { mat4 weights; };
layout(binding = 2) readonly buffer Words { vec4 tint; };
layout(binding = 3) uniform Wrapped { vec3 place; float reach; };
layout(binding = 4, std140) readonly buffer Samples { int first; layout(offset = 16) vec2 samples[4]; };
layout(location = 0) out vec4 color;

void main() {
    color = weights * tint * float(lights[count + first].reach) * reach;
}
