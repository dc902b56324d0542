#version 460
layout(binding = 0) buffer Counter { uint invocations; };

void main() {
    atomicAdd(invocations, 1);
    gl_Position = vec4(0);
}
