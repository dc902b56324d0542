#version 450
#extension GL_EXT_scalar_block_layout : require

// A second item starts at byte 24, so that its vector straddles byte 32.
layout(constant_id = 0) const int COUNT = 1;
struct Item { float first; vec2 pair; float a, b, c; };
layout(binding = 0, scalar) buffer Items { Item items[COUNT]; };

void main() {
    items[COUNT - 1].pair = vec2(1.0);
}
