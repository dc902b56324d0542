#version 460
// A helper writes the size.
// target-env: vulkan1.2
void set_size() { gl_PointSize = 3.0; }

void main() {
    gl_Position = vec4(0.0);
    set_size();
}
