#version 450

layout(binding = 0) buffer Counter { uint value; } counter;
layout(binding = 1, r32ui) uniform uimage2D hits;

void main() {
    atomicAdd(counter.value, 1);
    imageAtomicAdd(hits, ivec2(0), 2);
}
