#version 450

// Places an object, for the camera or for a shadow cascade.

layout(push_constant) uniform View { mat4 world_to_clip; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 place;
layout(location = 3) in vec2 radius_and_height;
layout(location = 4) in uint slot;

layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec2 uv;
layout(location = 2) flat out uint texture_slot;

void main() {
    vec3 scale = radius_and_height.xyx;
    vec3 offset = position * scale;
    gl_Position = world_to_clip * vec4(offset + vec3(place.x, 0.0, place.y), 1.0);
    world_normal = normalize(normal / scale);
    // Only walls have windows. The rest takes the colour of the texture's corner.
    vec2 on_wall = vec2(dot(offset.xz, vec2(normal.z, -normal.x)), offset.y);
    uv = normal.y > 0.01 ? vec2(0.02) : on_wall / 2.0;
    texture_slot = slot;
}
