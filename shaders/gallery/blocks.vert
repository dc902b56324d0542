#version 450

layout(set = 0, binding = 0) uniform Frame {
    mat4 world_to_clip;
    mat4 clip_to_world;
    vec3 sun;
    float seconds;
} frame;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 place;
layout(location = 3) in float height;
layout(location = 4) in vec3 tint;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 light;

void main() {
    float swell = 0.35 * sin(0.8 * length(place) - 1.5 * frame.seconds);
    vec3 local = position * vec3(0.9, height + swell, 0.9);
    gl_Position = frame.world_to_clip * vec4(local + vec3(place.x, 0.0, place.y), 1.0);

    // The texture hangs from the top, and repeats down the sides.
    float drop = (height + swell) * (1.0 - position.y);
    uv = normal.y != 0.0 ? position.xz + 0.5 : vec2(dot(position.xz, abs(normal.zx)) + 0.5, drop);
    vec3 sunlight = vec3(1.1, 0.95, 0.8) * max(dot(normal, frame.sun), 0.0);
    light = tint * (sunlight + vec3(0.16, 0.17, 0.24));
}
