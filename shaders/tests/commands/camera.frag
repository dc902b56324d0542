#version 450

struct Lamp { vec4 glow; };
layout(binding = 0) uniform Longer { vec4 shift; vec4 light; float weights[3]; vec4 tint; } longer;
layout(binding = 1) uniform Swapped { vec4 tint; vec4 shift; } swapped;
layout(binding = 2) uniform Theirs { Lamp lamps[2]; } theirs;
layout(binding = 3) uniform Stored { layout(row_major) mat2 turn; float count; } stored;
layout(location = 0) out vec4 color;

void main() {
    color = longer.tint + swapped.tint + theirs.lamps[1].glow + stored.count;
}
