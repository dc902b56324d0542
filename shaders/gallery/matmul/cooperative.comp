#version 450
// target-env: vulkan1.3
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

// The same product as tiled.comp. A subgroup computes TILE x TILE matrices of the device's shape,
// and those of a workgroup lie side by side.

layout(constant_id = 0) const uint M = 16;
layout(constant_id = 1) const uint N = 16;
layout(constant_id = 2) const uint K = 16;
layout(constant_id = 3) const uint TILE = 2;
layout(local_size_x_id = 4) in;

layout(push_constant) uniform Problem { uint size; };

layout(binding = 0) readonly buffer Left { float16_t values[]; } left;
layout(binding = 1) readonly buffer Right { float16_t values[]; } right;
layout(binding = 2) writeonly buffer Product { float values[]; } product;

#define Sum coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>

void main() {
    // This never runs. Validation layer 1.4.341 takes a buffer that only matrices touch for unused,
    // and then reports hazards that are not there.
    if (size == 0) product.values[0] = float(left.values[0] * right.values[0]);

    uint row = gl_WorkGroupID.y * TILE * M;
    uint column = (gl_WorkGroupID.x * gl_NumSubgroups + gl_SubgroupID) * TILE * N;

    Sum sums[TILE * TILE];
    for (uint i = 0; i < TILE * TILE; i++) sums[i] = Sum(0.0);

    for (uint start = 0; start < size; start += K) {
        coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA> a[TILE];
        coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB> b[TILE];
        for (uint i = 0; i < TILE; i++) {
            coopMatLoad(a[i], left.values, (row + i * M) * size + start, size,
                        gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b[i], right.values, (column + i * N) * size + start, size,
                        gl_CooperativeMatrixLayoutColumnMajor);
        }
        for (uint i = 0; i < TILE * TILE; i++) {
            sums[i] = coopMatMulAdd(a[i / TILE], b[i % TILE], sums[i]);
        }
    }

    for (uint i = 0; i < TILE * TILE; i++) {
        uint first = (row + i / TILE * M) * size + column + i % TILE * N;
        coopMatStore(sums[i], product.values, first, size, gl_CooperativeMatrixLayoutRowMajor);
    }
}
