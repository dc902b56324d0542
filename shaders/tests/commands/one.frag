#version 450

layout(location = 0) out float shade;

void main() {
    shade = 1.0;
}
