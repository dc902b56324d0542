#version 450

// Adds a draw for each object that a view may see.

layout(local_size_x = 64) in;

struct Object {
    vec2 place;
    float radius;
    float height;
    uint first_vertex;
    uint vertex_count;
};

struct Draw {
    uint vertex_count;
    uint instance_count;
    uint first_vertex;
    uint first_instance;
};

layout(push_constant) uniform View { mat4 world_to_clip; bool culls; };

layout(binding = 0) readonly buffer Objects { Object objects[]; };
layout(binding = 1) writeonly buffer Draws { Draw draws[]; };
layout(binding = 2) buffer Count { uint count; };

// Whether all the corners of its box are beyond one side of the view.
bool is_outside(Object object) {
    vec3 most_above_low = vec3(-1.0);
    vec3 most_below_high = vec3(-1.0);
    for (uint corner = 0; corner < 8; corner++) {
        vec2 ground = object.place + object.radius * (2.0 * vec2(corner & 1, corner >> 1 & 1) - 1.0);
        vec4 clip = world_to_clip * vec4(ground.x, object.height * (corner >> 2), ground.y, 1.0);
        most_above_low = max(most_above_low, clip.xyz + vec3(clip.w, clip.w, 0.0));
        most_below_high = max(most_below_high, clip.w - clip.xyz);
    }
    return any(lessThan(min(most_above_low, most_below_high), vec3(0.0)));
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= objects.length()) return;
    Object object = objects[index];
    if (culls && is_outside(object)) return;
    draws[atomicAdd(count, 1)] = Draw(object.vertex_count, 1, object.first_vertex, index);
}
