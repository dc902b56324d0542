#version 460
// target-env: vulkan1.3
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap) buffer Result { vec4 color; } results[];

void main() {
    results[1].color = textureLod(sampler2D(textures[0], samplers[0]), vec2(0.5), 0.0);
}
