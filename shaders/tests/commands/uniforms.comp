#version 450

layout(set = 0, binding = 0) writeonly buffer Result { vec4 values[]; } result;
layout(set = 0, binding = 1) uniform Term { vec4 value; } terms[2];
layout(push_constant) uniform Unused { uint unused; };

void main() {
    result.values[0] = terms[0].value + 10.0 * terms[1].value;
}
