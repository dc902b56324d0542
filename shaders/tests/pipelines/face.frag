#version 460
// target-env: vulkan1.2
#extension GL_EXT_mesh_shader : require
layout(location = 0) perprimitiveEXT in vec4 face;
layout(location = 0) out vec4 target;

void main() { target = face; }
