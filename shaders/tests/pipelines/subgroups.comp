#version 460
// target-env: vulkan1.1
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Result { uint size; uint active_lanes; } result;

void main() {
    uint lanes = subgroupBallotBitCount(subgroupBallot(true));
    if (gl_LocalInvocationIndex == 0) {
        result.size = gl_SubgroupSize;
        result.active_lanes = lanes;
    }
}
