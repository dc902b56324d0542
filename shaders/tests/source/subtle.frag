// Against subtle.vert: the varyings and bindings 0 and 1 disagree. The others wrap, split or cut it.
// glslang-flags: -gVS
#version 450

struct Light { vec4 color; vec4 place; };
struct Scene { Light light; vec4 color; };
layout(binding = 0) uniform Transposed { mat4 turn; };
layout(binding = 1) uniform Packed { mat3 basis; };
layout(binding = 2) uniform Wrapped { Scene scene; };
layout(binding = 3) uniform One { vec4 ambient; Light first; };
layout(binding = 4) uniform Sun { vec3 sun; };
layout(binding = 5) uniform Lamp { vec3 lamp; float radius; };
layout(location = 0) in vec3 inBitangent;
layout(location = 1) in vec3 inTangent;
layout(location = 0) out vec4 color;

void main() {
    color = turn * scene.color * first.color * vec4(basis * (inTangent + inBitangent + sun), radius);
}
