#version 450
layout(set = 0, binding = 0) buffer Result { uint values[5]; } result;
layout(set = 0, binding = 1) uniform Block { uint value; } block;
layout(set = 0, binding = 2) uniform usampler2D picture;
layout(set = 0, binding = 3) readonly buffer Part { uint value; } parts[2];
layout(push_constant) uniform Pushed { uint extra; };

void main() {
    result.values[0] = block.value;
    result.values[1] = textureLod(picture, vec2(1.25, 0.5), 0).x;
    result.values[2] = parts[0].value;
    result.values[3] = parts[1].value;
    result.values[4] = extra;
}
