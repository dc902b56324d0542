// Dispatch one thread for each element of `items`. The first adds 1 to every number in the fixed
// part of `state`, and each adds 1 to every number in its item. Padding is never written.
#version 450

layout(local_size_x = 1) in;

struct Light {
    vec3 position;
    float radius;
    vec3 color;
};

struct Item {
    vec3 velocity;
    uint age;
    vec2 uv;
};

layout(binding = 0, std140) buffer State {
    float scale;
    vec3 direction;
    int count;
    float weights[3];
    vec2 grid[2][2];
    mat3 rotation;
    layout(row_major) mat4x2 projection;
    mat2 frames[2];
    Light lights[2];
    layout(offset = 400) uvec2 far;
    Item items[];
} state;

void main() {
    uint item = gl_GlobalInvocationID.x;
    state.items[item].velocity += 1.0;
    state.items[item].age += 1;
    state.items[item].uv += 1.0;
    if (item > 0) {
        return;
    }
    state.scale += 1.0;
    state.direction += 1.0;
    state.count += 1;
    state.rotation += 1.0;
    state.projection += 1.0;
    state.far += 1;
    for (int i = 0; i < 3; i++) {
        state.weights[i] += 1.0;
    }
    for (int i = 0; i < 2; i++) {
        state.grid[i][0] += 1.0;
        state.grid[i][1] += 1.0;
        state.frames[i] += 1.0;
        state.lights[i].position += 1.0;
        state.lights[i].radius += 1.0;
        state.lights[i].color += 1.0;
    }
}
