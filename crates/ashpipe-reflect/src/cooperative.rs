//! Views of cooperative matrices and vectors, whose shapes a device must list.

use std::fmt;

use rspirv::spirv::{CooperativeMatrixOperands, CooperativeMatrixUse, Scope};

use crate::tables::{Cooperative, MatrixRow, present};
use crate::{Module, ScalarType, SpecConstant};

/// The type of a cooperative matrix. It displays as `16 x 8 A matrix of f16`.
#[derive(Clone, Copy)]
pub struct CooperativeMatrix<'m> {
    module: &'m Module,
    row: &'m MatrixRow,
}

/// The operand of `A * B + C` that a cooperative matrix is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixRole {
    /// The left factor, of M rows and K columns.
    A,
    /// The right factor, of K rows and N columns.
    B,
    /// The addend or the result, of M rows and N columns.
    Accumulator,
}

/// The group of invocations that share a cooperative matrix. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixScope {
    /// The invocations of a subgroup.
    Subgroup,
    /// The invocations of a workgroup.
    Workgroup,
    /// A scope that Vulkan does not allow.
    Other,
}

impl MatrixScope {
    /// Returns the scope with this number, which is the same in SPIR-V and in Vulkan's
    /// `VkScopeKHR`.
    pub fn from_raw(raw: u32) -> Self {
        match Scope::from_u32(raw) {
            Some(Scope::Subgroup) => Self::Subgroup,
            Some(Scope::Workgroup) => Self::Workgroup,
            _ => Self::Other,
        }
    }
}

impl fmt::Display for MatrixScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Subgroup => "subgroup",
            Self::Workgroup => "workgroup",
            Self::Other => "other",
        })
    }
}

impl<'m> CooperativeMatrix<'m> {
    /// Returns the type of the matrix's components. Each [`MatrixProduct`] decides whether integers
    /// are signed.
    pub fn scalar(&self) -> ScalarType {
        self.row.scalar
    }

    /// Returns the number of rows, or 0 if its constant is not valid.
    pub fn rows(&self) -> u32 {
        self.module.number(self.row.rows)
    }

    /// Returns the number of columns, or 0 if its constant is not valid.
    pub fn columns(&self) -> u32 {
        self.module.number(self.row.columns)
    }

    /// Returns the scope of the invocations that share the matrix.
    pub fn scope(&self) -> MatrixScope {
        MatrixScope::from_raw(self.module.number(self.row.scope))
    }

    /// Returns the matrix's use in a product. It is `None` for a matrix of
    /// `SPV_NV_cooperative_matrix`, which can be any operand.
    pub fn role(&self) -> Option<MatrixRole> {
        Some(match CooperativeMatrixUse::from_u32(self.module.number(present(self.row.role)?)) {
            Some(CooperativeMatrixUse::MatrixAKHR) => MatrixRole::A,
            Some(CooperativeMatrixUse::MatrixBKHR) => MatrixRole::B,
            _ => MatrixRole::Accumulator,
        })
    }

    /// Returns the specialization constants that the matrix's size and scope depend on, in
    /// ascending order of id.
    pub fn constants(&self) -> Vec<SpecConstant<'m>> {
        self.module.inputs(&[self.row.rows, self.row.columns, self.row.scope])
    }
}

impl fmt::Display for CooperativeMatrix<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.role() {
            Some(MatrixRole::A) => "A ",
            Some(MatrixRole::B) => "B ",
            Some(MatrixRole::Accumulator) => "accumulator ",
            None => "",
        };
        write!(f, "{} x {} {role}matrix of {}", self.rows(), self.columns(), self.scalar())
    }
}

crate::debug_as_display!(CooperativeMatrix<'_>);

/// A multiply-add `A * B + C` that a module computes on cooperative matrices.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MatrixProduct<'m> {
    /// The types of A, B, C and the result.
    pub matrices: [CooperativeMatrix<'m>; 4],
    /// The component type of each matrix, with the signedness that this product gives to integers.
    pub scalars: [ScalarType; 4],
    /// Whether the sum saturates instead of wrapping.
    pub saturates: bool,
}

/// A product of a cooperative vector and a matrix, perhaps with a bias. An interpretation is the
/// number of a `VkComponentTypeKHR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VectorProduct {
    /// The component type of the input vector (`inputType`).
    pub input: ScalarType,
    /// The type that the input's components are interpreted as (`inputInterpretation`).
    pub input_interpretation: u32,
    /// The type that the matrix's components are interpreted as (`matrixInterpretation`).
    pub matrix_interpretation: u32,
    /// The type that the bias is interpreted as (`biasInterpretation`), if there is a bias.
    pub bias_interpretation: Option<u32>,
    /// The component type of the result (`resultType`).
    pub result: ScalarType,
    /// Whether the matrix is transposed (`transpose`).
    pub transposes: bool,
}

/// Cooperative matrices and vectors.
impl Module {
    fn cooperative(&self) -> &Cooperative {
        static NONE: Cooperative = Cooperative::EMPTY;
        self.tables.cooperative.as_deref().unwrap_or(&NONE)
    }

    /// Returns every cooperative matrix type that the module declares.
    #[inline]
    pub fn cooperative_matrices(&self) -> impl ExactSizeIterator<Item = CooperativeMatrix<'_>> {
        self.cooperative().matrices.iter().map(|row| CooperativeMatrix { module: self, row })
    }

    /// Returns the module's products of cooperative matrices. Those on the same types are listed
    /// once.
    pub fn matrix_products(&self) -> impl Iterator<Item = MatrixProduct<'_>> {
        let Cooperative { matrices, matrix_products, .. } = self.cooperative();
        matrix_products.iter().map(move |product| {
            let matrices = product
                .matrices
                .map(|index| CooperativeMatrix { module: self, row: &matrices[index as usize] });
            let mut scalars = matrices.map(|matrix| matrix.scalar());
            // In the KHR extension, the lowest four flags say which of the four are signed.
            if matrices[0].role().is_some() {
                for (bit, scalar) in scalars.iter_mut().enumerate() {
                    *scalar = scalar.with_sign(product.flags & (1 << bit) != 0);
                }
            }
            let saturating = CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR.bits();
            MatrixProduct { matrices, scalars, saturates: product.flags & saturating != 0 }
        })
    }

    /// Returns the module's products of cooperative vectors and matrices.
    pub fn vector_products(&self) -> impl Iterator<Item = VectorProduct> {
        self.cooperative().vector_products.iter().map(|row| VectorProduct {
            input: row.input,
            input_interpretation: self.number(row.input_as),
            matrix_interpretation: self.number(row.matrix_as),
            bias_interpretation: row.bias_as.map(|constant| self.number(constant)),
            result: row.result,
            transposes: self.number(row.transposes) != 0,
        })
    }
}
