#version 460
// Something for each override to apply to.
// target-env: vulkan1.2
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) uniform Object { vec4 tint; int index; } object;
layout(set = 0, binding = 1) readonly buffer Particles { vec4 all[]; } particles;
layout(set = 0, binding = 2) uniform sampler2D maps[2];
layout(set = 0, binding = 3) uniform sampler2DShadow shadow;
layout(set = 0, binding = 4) uniform Spare { vec4 never_read; } spare;
layout(set = 1, binding = 0) uniform sampler2D textures[];
layout(set = 2, binding = 0, input_attachment_index = 0) uniform subpassInput previous;
layout(location = 0) out vec4 target;

void main() {
    vec3 at = particles.all[0].xyz;
    target = object.tint + texture(maps[1], at.xy) + texture(shadow, at)
        + texture(textures[object.index], at.xy) + subpassLoad(previous);
}
