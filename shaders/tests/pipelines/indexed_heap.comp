#version 460
// target-env: vulkan1.3
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap) buffer Result { vec4 color; } results[];
layout(set = 0, binding = 0) uniform Scale { float factor; } scale;
layout(push_constant) uniform Pushed { uint picked; };

void main() {
    vec4 texel = textureLod(sampler2D(textures[picked], samplers[3]), vec2(0.5), 0.0);
    results[1].color = texel * scale.factor;
}
