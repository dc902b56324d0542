#version 450
#extension GL_EXT_samplerless_texture_functions : require

// Lights the G-buffer by the sun, the sky and its own windows. The depth test skips the sky.

layout(constant_id = 0) const uint CASCADES = 1;
layout(constant_id = 1) const float FAR = 100.0;

layout(binding = 0) uniform texture2D albedos;
layout(binding = 1) uniform texture2D normals;
layout(binding = 2) uniform texture2D depths;
layout(binding = 3) uniform sampler2DArrayShadow shadows;
layout(binding = 4) uniform Daylight {
    mat4 pixel_to_world;
    vec3 to_sun;
    vec3 haze;
    mat4 world_to_cascade[CASCADES];
};

layout(location = 0) out vec4 light;

// How much of the sun is seen, by the finest cascade that reaches so far.
float sunlit(vec3 point, vec3 normal) {
    for (uint cascade = 0; cascade < CASCADES; cascade++) {
        // Coarser texels need more distance from the surface, or it shadows itself.
        vec3 lifted = point + 0.05 * (1 << cascade) * normal;
        vec3 clip = (world_to_cascade[cascade] * vec4(lifted, 1.0)).xyz;
        if (all(lessThan(abs(clip), vec3(0.99)))) {
            vec4 at = vec4(0.5 * clip.xy + 0.5, cascade, clip.z);
            return textureGrad(shadows, at, vec2(0.0), vec2(0.0));
        }
    }
    return 1.0;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 albedo = texelFetch(albedos, pixel, 0);
    vec3 normal = normalize(2.0 * texelFetch(normals, pixel, 0).xyz - 1.0);
    vec4 point = pixel_to_world * vec4(gl_FragCoord.xy, texelFetch(depths, pixel, 0).r, 1.0);

    float sun = max(dot(normal, to_sun), 0.0) * sunlit(point.xyz / point.w, normal);
    vec3 arriving = sun * vec3(2.6, 1.7, 1.0) + (1.0 + 0.4 * normal.y) * vec3(0.07, 0.09, 0.17);
    vec3 leaving = albedo.rgb * (arriving + 2.0 * albedo.a);
    float distance = 1.0 / point.w;
    light = vec4(mix(leaving, haze, smoothstep(0.3, 1.0, distance / FAR)), 1.0);
}
