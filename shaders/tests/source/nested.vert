#version 450

struct Light { vec3 place; float reach; };
layout(binding = 0) readonly buffer Lights { uint count; Light lights[]; };
layout(binding = 1) uniform Weights { vec4 weights[4]; };
layout(binding = 2) readonly buffer Words { uint words[]; };
layout(binding = 3) uniform Wrapped { Light sun; };
layout(binding = 4) readonly buffer Samples { int first; vec2 samples[4]; };

void main() {
    gl_Position = weights[words[count]] * lights[first].reach * sun.reach;
}
