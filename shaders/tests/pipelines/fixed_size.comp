#version 460
// Counts the invocations of its workgroup. The width has a constant id, and the height has none.
layout(local_size_x_id = 0, local_size_x = 2, local_size_y = 3) in;
layout(binding = 0) buffer Result { uint count; uint width; } result;

void main() {
    atomicAdd(result.count, 1);
    result.width = gl_WorkGroupSize.x;
}
