#version 460
// gl_PerVertex declares gl_PointSize, and neither of the two ways out writes it.
// target-env: vulkan1.2
layout(location = 0) in vec4 position;
layout(location = 2, component = 1) noperspective out vec2 uv;
layout(location = 3) flat out int index;
invariant gl_Position;

void main() {
    gl_Position = position;
    if (position.w == 0.0) return;
    uv = position.xy;
    index = gl_VertexIndex;
}
