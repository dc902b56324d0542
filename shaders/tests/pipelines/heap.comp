#version 460
// target-env: vulkan1.2
// Four views of one binding. Each element that is read is picked by a push constant.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 1, binding = 0) uniform texture2D textures[];
layout(set = 1, binding = 0, r32f) uniform image2D images[];
layout(set = 1, binding = 0) uniform Scale { float value; } scales[];
layout(set = 1, binding = 0) buffer Total { float value; } totals[];
layout(push_constant) uniform Handles { uint source; uint target; uint scale; uint total; };

void main() {
    float value = texelFetch(textures[source], ivec2(0), 0).x * scales[scale].value;
    imageStore(images[target], ivec2(0), vec4(value));
    totals[total].value += value;
}
