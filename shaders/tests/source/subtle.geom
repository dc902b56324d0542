// Its push constants follow those of subtle.vert.
#version 450

layout(points) in;
layout(points, max_vertices = 1) out;
layout(push_constant) uniform Extrusion { layout(offset = 64) float reach; };

void main() {
    gl_Position = vec4(reach);
    EmitVertex();
}
