//! The cooperative matrices and vectors that a device lists.

use std::fmt;

use ash::vk;
use ashpipe_reflect::{
    CooperativeMatrix, MatrixProduct, MatrixRole, MatrixScope, ScalarType, VectorProduct,
};

/// The sizes and types of one cooperative matrix product, `A * B + C`, that a device supports.
///
/// A has M rows and K columns, B has K rows and N columns, and C and the result have M rows and N
/// columns. It displays as `16 x 8 x 16 (f16 * f16 + f32 = f32)`, with the sizes in the order M, N,
/// K.
#[doc(alias = "VkCooperativeMatrixPropertiesKHR")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MatrixShape {
    /// The `MSize`: the number of rows of A, C and the result.
    #[doc(alias = "MSize")]
    pub m: u32,
    /// The `NSize`: the number of columns of B, C and the result.
    #[doc(alias = "NSize")]
    pub n: u32,
    /// The `KSize`: the number of columns of A, and of rows of B.
    #[doc(alias = "KSize")]
    pub k: u32,
    /// The `AType`: the component type of A.
    #[doc(alias = "AType")]
    pub a: ScalarType,
    /// The `BType`: the component type of B.
    #[doc(alias = "BType")]
    pub b: ScalarType,
    /// The `CType`: the component type of C.
    #[doc(alias = "CType")]
    pub c: ScalarType,
    /// The `ResultType`: the component type of the result.
    #[doc(alias = "ResultType")]
    pub result: ScalarType,
    /// The `scope`: which invocations share the matrices.
    pub scope: MatrixScope,
    /// The `saturatingAccumulation`: whether the sum saturates instead of wrapping.
    #[doc(alias = "saturatingAccumulation")]
    pub saturates: bool,
    /// Whether any multiples of M, N and K will do too (`VK_NV_cooperative_matrix2`).
    pub is_flexible: bool,
    /// The number of invocations that a workgroup must have for this shape, or `None` if any will
    /// do.
    #[doc(alias = "workgroupInvocations")]
    pub workgroup_invocations: Option<u32>,
}

impl MatrixShape {
    /// The type of its components, for each role that `matrix` could have in it.
    fn scalars_for(&self, role: Option<MatrixRole>) -> Vec<(MatrixRole, ScalarType)> {
        let mut scalars = vec![
            (MatrixRole::A, self.a),
            (MatrixRole::B, self.b),
            (MatrixRole::Accumulator, self.c),
            (MatrixRole::Accumulator, self.result),
        ];
        scalars.retain(|&(own, _)| role.is_none_or(|role| role == own));
        scalars
    }

    /// Whether it has a place for the components of `matrix`, whatever the size.
    pub(crate) fn has_scalar_of(&self, matrix: CooperativeMatrix) -> bool {
        let scalars = self.scalars_for(matrix.role());
        scalars.into_iter().any(|(_, scalar)| are_alike(scalar, matrix.scalar()))
    }

    /// Whether `matrix` can be one of its four, in a workgroup of this many `invocations`.
    pub(crate) fn holds(&self, matrix: CooperativeMatrix, invocations: u64) -> bool {
        self.scalars_for(matrix.role()).into_iter().any(|(role, scalar)| {
            are_alike(scalar, matrix.scalar()) && self.fits(matrix, role, invocations)
        })
    }

    pub(crate) fn performs(&self, product: &MatrixProduct, invocations: u64) -> bool {
        let [a, b, c, result] = product.matrices;
        product.scalars == [self.a, self.b, self.c, self.result]
            && product.saturates == self.saturates
            && self.fits(a, MatrixRole::A, invocations)
            && self.fits(b, MatrixRole::B, invocations)
            && self.fits(c, MatrixRole::Accumulator, invocations)
            && self.fits(result, MatrixRole::Accumulator, invocations)
    }

    fn fits(&self, matrix: CooperativeMatrix, role: MatrixRole, invocations: u64) -> bool {
        let [rows, columns] = match role {
            MatrixRole::A => [self.m, self.k],
            MatrixRole::B => [self.k, self.n],
            _ => [self.m, self.n],
        };
        matrix.scope() == self.scope
            && self.workgroup_invocations.is_none_or(|only| u64::from(only) == invocations)
            && self.allows(matrix.rows(), rows)
            && self.allows(matrix.columns(), columns)
    }

    fn allows(&self, side: u32, own: u32) -> bool {
        if self.is_flexible { side > 0 && side.is_multiple_of(own) } else { side == own }
    }
}

/// A type does not say whether its integers are signed. Each product does.
fn are_alike(first: ScalarType, second: ScalarType) -> bool {
    first.with_sign(false) == second.with_sign(false)
}

impl fmt::Display for MatrixShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { m, n, k, a, b, c, result, .. } = self;
        if self.is_flexible {
            f.write_str("multiples of ")?;
        }
        write!(f, "{m} x {n} x {k} ({a} * {b} + {c} = {result}")?;
        if self.saturates {
            f.write_str(", saturating")?;
        }
        match self.workgroup_invocations {
            Some(invocations) => write!(f, ", in workgroups of {invocations}")?,
            None if self.scope != MatrixScope::Subgroup => write!(f, ", {} scope", self.scope)?,
            None => {}
        }
        f.write_str(")")
    }
}

/// One product of a cooperative vector and a matrix that a device can do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorShape {
    pub(crate) input: vk::ComponentTypeKHR,
    pub(crate) input_interpretation: vk::ComponentTypeKHR,
    pub(crate) matrix_interpretation: vk::ComponentTypeKHR,
    pub(crate) bias_interpretation: vk::ComponentTypeKHR,
    pub(crate) result: vk::ComponentTypeKHR,
    pub(crate) can_transpose: bool,
}

impl VectorShape {
    pub(crate) fn performs(&self, product: &VectorProduct) -> bool {
        let is = |own: vk::ComponentTypeKHR, number: u32| own.as_raw() as u32 == number;
        scalar_type(self.input) == Some(product.input)
            && scalar_type(self.result) == Some(product.result)
            && is(self.input_interpretation, product.input_interpretation)
            && is(self.matrix_interpretation, product.matrix_interpretation)
            && product.bias_interpretation.is_none_or(|bias| is(self.bias_interpretation, bias))
            && (self.can_transpose || !product.transposes)
    }
}

/// A list is empty unless its extension is enabled.
#[derive(Clone, Default)]
pub(crate) struct Cooperative {
    pub(crate) matrices: Vec<MatrixShape>,
    /// Those of `VK_NV_cooperative_matrix`, whose types have no role.
    pub(crate) nvidia_matrices: Vec<MatrixShape>,
    pub(crate) vectors: Vec<VectorShape>,
}

/// `None` for one that is packed, or newer than we are.
pub(crate) fn scalar_type(component: vk::ComponentTypeKHR) -> Option<ScalarType> {
    use vk::ComponentTypeKHR as Component;
    // ash lacks these three.
    const BFLOAT16: Component = Component::from_raw(1_000_141_000);
    const FLOAT8_E4M3: Component = Component::from_raw(1_000_491_002);
    const FLOAT8_E5M2: Component = Component::from_raw(1_000_491_003);
    Some(match component {
        Component::FLOAT16 => ScalarType::F16,
        Component::FLOAT32 => ScalarType::F32,
        Component::FLOAT64 => ScalarType::F64,
        Component::SINT8 => ScalarType::I8,
        Component::SINT16 => ScalarType::I16,
        Component::SINT32 => ScalarType::I32,
        Component::SINT64 => ScalarType::I64,
        Component::UINT8 => ScalarType::U8,
        Component::UINT16 => ScalarType::U16,
        Component::UINT32 => ScalarType::U32,
        Component::UINT64 => ScalarType::U64,
        BFLOAT16 => ScalarType::BF16,
        FLOAT8_E4M3 => ScalarType::F8E4M3,
        FLOAT8_E5M2 => ScalarType::F8E5M2,
        _ => return None,
    })
}
