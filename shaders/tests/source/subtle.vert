// glslang-flags: -gVS
#version 450
#extension GL_EXT_scalar_block_layout : require

struct Light { vec4 color; vec4 place; };
layout(binding = 0, row_major) uniform Transposed { mat4 turn; };
layout(binding = 1, scalar) uniform Packed { mat3 basis; };
layout(binding = 2) uniform Flat { Light light; vec4 color; };
layout(binding = 3) uniform Many { vec4 ambient; Light lights[4]; };
layout(binding = 4) uniform Sun { vec4 sun_place; };
layout(binding = 5) uniform Lamp { vec4 lamp; };
layout(push_constant) uniform Object { mat4 model; };
layout(location = 0) out vec3 outTangent;
layout(location = 1) out vec3 outBitangent;

void main() {
    gl_Position = model * turn * color * lights[1].color * sun_place * lamp;
    outTangent = basis[0];
    outBitangent = basis[1];
}
