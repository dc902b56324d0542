#version 450

layout(binding = 0) uniform samplerBuffer source;
layout(binding = 1, r32f) writeonly uniform imageBuffer doubled;

void main() {
    int i = int(gl_GlobalInvocationID.x);
    imageStore(doubled, i, 2.0 * texelFetch(source, i).gggg);
}
