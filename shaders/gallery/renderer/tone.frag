#version 450
#extension GL_EXT_samplerless_texture_functions : require

// Brings light of any strength into the range of a display.

layout(binding = 0) uniform texture2D light;

layout(location = 0) out vec4 color;

void main() {
    color = vec4(1.0 - exp(-1.2 * texelFetch(light, ivec2(gl_FragCoord.xy), 0).rgb), 1.0);
}
