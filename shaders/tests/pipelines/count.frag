#version 460
layout(binding = 0) buffer Counter { uint invocations; };
layout(location = 0) out vec4 target;

void main() {
    atomicAdd(invocations, 1);
    target = vec4(1);
}
