#version 450

layout(location = 0) flat in float vertexGain;
layout(push_constant) uniform Parameters { layout(offset = 4) float gain; float bias; };
layout(location = 0) out float shade;

void main() {
    shade = vertexGain * gain + bias;
}
