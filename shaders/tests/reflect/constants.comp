// Sparse ids, every scalar type, and sizes that follow from them.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(constant_id = 900) const double WIDE = -0.125;
layout(constant_id = 1) const bool DOUBLED = false;
layout(constant_id = 2) const int8_t TINY = int8_t(-3);
layout(constant_id = 3) const uint16_t SHORT = 65535us;
layout(constant_id = 4) const int64_t LONG = -5000000000l;
layout(constant_id = 5) const float16_t HALF = 1.5hf;
layout(constant_id = 6) const float SCALE = 2.5;
layout(constant_id = 7) const int ROUNDS = 12;
layout(constant_id = 8) const int DIVISOR = 4;
layout(local_size_x_id = 7, local_size_y = 2) in;

layout(binding = 0) uniform sampler2D images[DOUBLED ? ROUNDS * 2 : ROUNDS / DIVISOR];
layout(binding = 1) buffer Data {
    float parts[DIVISOR];
    float last;
} data;

void main() {
    float texel = textureLod(images[0], vec2(0), 0).x;
    data.last = float(WIDE + TINY + SHORT + LONG + HALF + SCALE) + texel;
}
