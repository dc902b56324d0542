//! Views of cooperative matrices and vectors, whose shapes a device must list.

use std::fmt;

use rspirv::spirv::{CooperativeMatrixOperands, CooperativeMatrixUse, Scope};

use crate::tables::{Cooperative, MatrixRow, present};
use crate::{Module, ScalarType, SpecConstant};

/// The type of a cooperative matrix. Displays as `16 x 8 A matrix of f16`.
#[derive(Clone, Copy)]
pub struct CooperativeMatrix<'m> {
    module: &'m Module,
    row: &'m MatrixRow,
}

/// Which operand of `A * B + C` a cooperative matrix is.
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

/// Which invocations share a cooperative matrix. Displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixScope {
    /// Those of a subgroup.
    Subgroup,
    /// Those of a workgroup.
    Workgroup,
    /// A scope that Vulkan does not allow.
    Other,
}

impl MatrixScope {
    /// The scope with this number, which is the same in SPIR-V and in Vulkan.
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
    /// The type of its components. Whether integers are signed is up to each [`MatrixProduct`].
    pub fn scalar(&self) -> ScalarType {
        self.row.scalar
    }

    /// The number of rows, or 0 if its constant is not valid.
    pub fn rows(&self) -> u32 {
        self.module.number(self.row.rows)
    }

    /// The number of columns, or 0 if its constant is not valid.
    pub fn columns(&self) -> u32 {
        self.module.number(self.row.columns)
    }

    /// Which invocations share it.
    pub fn scope(&self) -> MatrixScope {
        MatrixScope::from_raw(self.module.number(self.row.scope))
    }

    /// Its role. A matrix of NVIDIA's first extension has none, and can take any.
    pub fn role(&self) -> Option<MatrixRole> {
        Some(match CooperativeMatrixUse::from_u32(self.module.number(present(self.row.role)?)) {
            Some(CooperativeMatrixUse::MatrixAKHR) => MatrixRole::A,
            Some(CooperativeMatrixUse::MatrixBKHR) => MatrixRole::B,
            _ => MatrixRole::Accumulator,
        })
    }

    /// The specialization constants that its size and scope depend on, ascending by id.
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

/// `A * B + C` on cooperative matrices.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MatrixProduct<'m> {
    /// A, B, C and the result.
    pub matrices: [CooperativeMatrix<'m>; 4],
    /// What the components of each are taken for, with the signs that this product gives integers.
    pub scalars: [ScalarType; 4],
    /// Whether the sum saturates instead of wrapping.
    pub saturates: bool,
}

/// A cooperative vector times a matrix, perhaps with a bias. An interpretation is the number of a
/// `VkComponentTypeKHR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub struct VectorProduct {
    pub input: ScalarType,
    pub input_interpretation: u32,
    pub matrix_interpretation: u32,
    pub bias_interpretation: Option<u32>,
    pub result: ScalarType,
    pub transposes: bool,
}

/// Cooperative matrices and vectors.
impl Module {
    fn cooperative(&self) -> &Cooperative {
        static NONE: Cooperative = Cooperative::EMPTY;
        self.tables.cooperative.as_deref().unwrap_or(&NONE)
    }

    /// Every type of cooperative matrix that is declared.
    #[inline]
    pub fn cooperative_matrices(&self) -> impl ExactSizeIterator<Item = CooperativeMatrix<'_>> {
        self.cooperative().matrices.iter().map(|row| CooperativeMatrix { module: self, row })
    }

    /// The products of cooperative matrices. Those on the same types are given once.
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

    /// The products of cooperative vectors and matrices.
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
