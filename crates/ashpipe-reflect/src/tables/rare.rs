//! The rows of tables that are empty in most modules.

use super::Span;
use crate::{DescriptorKind, ScalarType, StorageClass};

/// A variable whose initializer is a pointer to another.
#[derive(Clone, Copy)]
pub(crate) struct Initializer {
    pub(crate) holder: u32,
    pub(crate) held: u32,
}

/// What a descriptor of a heap is taken for. `ty` is `NONE` for a buffer that has no type yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HeapView {
    pub(crate) kind: DescriptorKind,
    pub(crate) ty: u32,
}

/// A type that memory is taken for through an untyped pointer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct UntypedView {
    pub(crate) class: StorageClass,
    pub(crate) ty: u32,
}

/// A decoration that has no place in `Notes`.
pub(crate) struct Remark {
    pub(crate) id: u32,
    /// `NONE` unless it is on a member.
    pub(crate) member: u32,
    pub(crate) decoration: u32,
    /// A literal. A counter's id becomes the row of its variable once all are declared.
    pub(crate) value: u32,
    pub(crate) text: Span,
}

impl Remark {
    pub(crate) fn key(&self) -> (u32, u32, u32) {
        (self.id, self.member, self.decoration)
    }
}

pub(crate) struct Cooperative {
    /// Ascending by type.
    pub(crate) matrices: Vec<MatrixRow>,
    pub(crate) matrix_products: Vec<MatrixProductRow>,
    pub(crate) vector_products: Vec<VectorProductRow>,
}

impl Cooperative {
    pub(crate) const EMPTY: Self =
        Self { matrices: Vec::new(), matrix_products: Vec::new(), vector_products: Vec::new() };
}

/// The type of a cooperative matrix. All but `ty` and `scalar` are constants.
pub(crate) struct MatrixRow {
    pub(crate) ty: u32,
    pub(crate) scalar: ScalarType,
    pub(crate) scope: u32,
    pub(crate) rows: u32,
    pub(crate) columns: u32,
    /// `NONE` in NVIDIA's first extension.
    pub(crate) role: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MatrixProductRow {
    /// The rows of A, B, C and the result.
    pub(crate) matrices: [u32; 4],
    pub(crate) flags: u32,
}

/// All but the two types are constants.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VectorProductRow {
    pub(crate) input: ScalarType,
    pub(crate) result: ScalarType,
    pub(crate) input_as: u32,
    pub(crate) matrix_as: u32,
    pub(crate) bias_as: Option<u32>,
    pub(crate) transposes: u32,
}

/// A literal index into a value whose type, in row `ty`, has its length from a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LeastLength {
    pub(crate) ty: u32,
    pub(crate) last_index: u32,
}
