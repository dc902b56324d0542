#version 460
// Adds up 0..WORDS, by way of shared memory.
layout(constant_id = 0) const uint WORDS = 1;
layout(local_size_x = 4) in;
layout(binding = 0) buffer Result { uint sum; } result;
shared uint words[WORDS];

void main() {
    for (uint i = gl_LocalInvocationIndex; i < WORDS; i += 4) words[i] = i;
    barrier();
    for (uint i = 3 - gl_LocalInvocationIndex; i < WORDS; i += 4) atomicAdd(result.sum, words[i]);
}
