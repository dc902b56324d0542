// An input and a binding that do not suit sky.vert.
// glslang-flags: -gVS
#version 450

layout(binding = 0) uniform sampler2D sky;
layout(location = 1) in vec4 world; // MARKER
layout(location = 0) out vec4 color;

void main() {
    color = texture(sky, world.zw);
}
