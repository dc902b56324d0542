#version 460
// One id with two defaults, as ggml's kernels have it: the workgroup's is 1.
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint WIDTH = 64;
layout(binding = 0) buffer Result { uint width; } result;

void main() { result.width = WIDTH; }
