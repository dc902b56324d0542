#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(binding = 0) buffer Total { uint value; } totals[];
layout(push_constant) uniform Parameters { uint index; };

void main() {
    totals[index].value += 1;
}
