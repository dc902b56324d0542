#version 450
#extension GL_EXT_samplerless_texture_functions : require

// Adds one lamp's light. The depth test skips what lies behind its box.

layout(constant_id = 1) const float FAR = 100.0;

layout(push_constant) uniform View { layout(offset = 64) mat4 pixel_to_world; };

layout(binding = 0) uniform texture2D albedos;
layout(binding = 1) uniform texture2D normals;
layout(binding = 2) uniform texture2D depths;

layout(location = 0) flat in vec4 lamp;
layout(location = 1) flat in vec3 lamp_color;

layout(location = 0) out vec4 light;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec3 normal = normalize(2.0 * texelFetch(normals, pixel, 0).xyz - 1.0);
    vec4 point = pixel_to_world * vec4(gl_FragCoord.xy, texelFetch(depths, pixel, 0).r, 1.0);

    vec3 to_lamp = lamp.xyz - point.xyz / point.w;
    float nearness = max(1.0 - length(to_lamp) / lamp.w, 0.0);
    float strength = nearness * nearness * max(dot(normal, normalize(to_lamp)), 0.0);
    strength *= 1.0 - smoothstep(0.3, 1.0, 1.0 / point.w / FAR);
    light = vec4(texelFetch(albedos, pixel, 0).rgb * lamp_color * strength, 0.0);
}
