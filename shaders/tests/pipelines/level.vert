#version 460
layout(constant_id = 0) const float LEVEL = 0;
layout(location = 0) out float red;
layout(location = 1) out int index;

void main() {
    gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
    red = LEVEL;
    index = 51;
}
