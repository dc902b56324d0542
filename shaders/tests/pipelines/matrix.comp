#version 460
// target-env: vulkan1.2
// Multiplies two matrices that are read from one buffer. Before SPIR-V 1.6 that takes full subgroups.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint M = 16;
layout(constant_id = 2) const uint N = 16;
layout(constant_id = 3) const uint K = 16;
layout(binding = 0) readonly buffer Ones { float16_t values[]; } ones;
layout(binding = 1) writeonly buffer Result { float values[]; } result;

void main() {
    coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA> a;
    coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB> b;
    coopMatLoad(a, ones.values, 0, K, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, ones.values, 0, N, gl_CooperativeMatrixLayoutRowMajor);
    coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>(0.0);
    coopMatStore(coopMatMulAdd(a, b, sum), result.values, 0, N, gl_CooperativeMatrixLayoutRowMajor);
}
