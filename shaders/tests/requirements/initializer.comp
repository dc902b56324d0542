#version 450
#extension GL_EXT_null_initializer : require
shared uint total = {};
void main() { atomicAdd(total, 1); }
