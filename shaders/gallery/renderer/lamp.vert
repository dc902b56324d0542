#version 450

// A box about all that a lamp reaches.

layout(push_constant) uniform View { mat4 world_to_clip; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec4 centre_and_reach;
layout(location = 2) in vec3 color;

layout(location = 0) flat out vec4 lamp;
layout(location = 1) flat out vec3 lamp_color;

void main() {
    // The mesh stands on the origin.
    vec3 corner = vec3(position.x, 2.0 * position.y - 1.0, position.z);
    gl_Position = world_to_clip * vec4(centre_and_reach.xyz + centre_and_reach.w * corner, 1.0);
    lamp = centre_and_reach;
    lamp_color = color;
}
