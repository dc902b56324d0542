#version 450

layout(push_constant) uniform Paint { layout(offset = 20) float grey; };
layout(location = 0) out vec4 color;

void main() {
    color = vec4(grey);
}
