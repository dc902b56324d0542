#version 450

layout(local_size_x = 4, local_size_y = 4) in;

layout(binding = 0, r32ui) uniform uimage2D canvas;
layout(binding = 1) readonly buffer Source { uint values[]; } source;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID);
    imageStore(canvas, at, 3 * imageLoad(canvas, at) + source.values[gl_LocalInvocationIndex]);
}
