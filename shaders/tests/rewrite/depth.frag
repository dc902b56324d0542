#version 460
// Writes depth on two paths, once in a helper, and has no push constants.
// target-env: vulkan1.2
layout(location = 0) centroid in float depth;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;

void write_depth(float value) { gl_FragDepth = value; }

void main() {
    color = weight = vec4(1.0);
    if (depth < 0.0) {
        write_depth(-depth);
        return;
    }
    gl_FragDepth = depth;
}
