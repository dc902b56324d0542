#version 460
// target-env: vulkan1.3
// `scale` is named by an instruction, and never called.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Factors { float values[]; } factors;
layout(binding = 1) writeonly buffer Result { float values[]; } result;

float scale(const in uint row, const in uint column, const in float element) {
    result.values[row] = element;
    return element * factors.values[column];
}

void main() {
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix =
        coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1.0);
    coopMatPerElementNV(matrix, matrix, scale);
}
