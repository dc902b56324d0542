// Its push constants lack an offset.
#version 450

layout(push_constant) uniform Pick { uint id; };
layout(location = 0) out uint picked;

void main() {
    picked = id;
}
