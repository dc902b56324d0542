#version 460
layout(location = 0) out vec2 texcoord;
layout(location = 1) out vec4 color;
layout(location = 2) out int material;
layout(location = 3) out float fog;
layout(location = 4) out Surface { vec3 normal; vec2 weights[2]; } surface;

void main() {
    texcoord = vec2(0);
    color = vec4(0);
    material = 0;
    fog = 0;
    surface.normal = vec3(0);
    surface.weights = vec2[](vec2(0), vec2(0));
}
