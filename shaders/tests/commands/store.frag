#version 450

layout(binding = 0) writeonly buffer Sum { uint values[]; } sum;
layout(binding = 1) readonly buffer Source { uint values[]; } source;
layout(location = 0) out uint copied;

void main() {
    uint i = uint(gl_FragCoord.y) * 4 + uint(gl_FragCoord.x);
    copied = source.values[i];
    sum.values[i] = copied + 1;
}
