// Included, so that positions name a second file.
layout(binding = 0) uniform Camera {
    mat4 view;
    vec4 tint;
} camera;
