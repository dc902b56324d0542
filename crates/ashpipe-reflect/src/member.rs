//! The view of a struct's member.

use std::fmt;

use crate::extents::member_size;
use crate::tables::{Flags, MemberRow, Number};
use crate::text::Printable;
use crate::{Type, TypeKind};

/// A member of a struct, or an element of a member, at a known offset.
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub(crate) row: &'m MemberRow,
    ty: Type<'m>,
    offset: u64,
}

impl<'m> Member<'m> {
    /// The members of a `ty` that lies at `base`.
    pub(crate) fn all(
        ty: Type<'m>,
        base: u64,
    ) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        let rows = ty.row().shape.members().of(&ty.module.tables.members);
        rows.iter().map(move |row| {
            let offset = base.saturating_add(row.notes.get(Number::OFFSET).unwrap_or(0).into());
            Self { row, ty: ty.sibling(row.ty), offset }
        })
    }

    /// The member of a `ty` that lies at `base`, if it is a struct with exactly one.
    pub(crate) fn only(ty: Type<'m>, base: u64) -> Option<Self> {
        let mut members = Self::all(ty, base);
        if members.len() == 1 { members.next() } else { None }
    }

    /// The name, unless it was stripped. An element has its array's.
    pub fn name(&self) -> Option<&'m str> {
        self.ty.module.tables.name(self.row.notes.name)
    }

    /// The type.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// The offset in bytes from the start of the block or type through which it was reached.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The size in bytes: stride times length for an array, stride times columns for a matrix
    /// (times rows if it is row-major), and 0 for a runtime array.
    pub fn size(&self) -> u64 {
        member_size(&self.ty.module.tables, &self.ty.module.extents, self.ty.index, self.row)
    }

    /// Offset plus size.
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size())
    }

    /// The bytes from one element to the next, if this is an array.
    pub fn array_stride(&self) -> Option<u32> {
        if let TypeKind::Array { stride, .. } = self.ty.kind() { stride } else { None }
    }

    /// The bytes from one column (or row) to the next, if this is a matrix or an array of them.
    pub fn matrix_stride(&self) -> Option<u32> {
        self.row.notes.get(Number::MATRIX_STRIDE)
    }

    /// Whether a matrix is stored row by row.
    pub fn is_row_major(&self) -> bool {
        self.row.notes.flags.contains(Flags::ROW_MAJOR)
    }

    /// The members, if this is a struct.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        Self::all(self.ty, self.offset)
    }

    /// Element `index` of an array, lane of a vector or column of a matrix, unless it is past the
    /// end. The columns of a row-major matrix do not lie in one place, and cannot be picked.
    pub fn element(&self, index: u32) -> Option<Self> {
        let ty = self.ty.part(index)?;
        let stated_stride = match self.ty.kind() {
            TypeKind::Array { stride, .. } => stride,
            TypeKind::Vector { .. } => None,
            TypeKind::Matrix { .. } if !self.is_row_major() => self.matrix_stride(),
            _ => return None,
        };
        let stride = match stated_stride {
            Some(stride) => u64::from(stride),
            None => ty.size(),
        };
        let offset = self.offset.saturating_add(stride.saturating_mul(index.into()));
        // The row stays the same, as a matrix in an array takes its layout from the array's member.
        Some(Self { row: self.row, ty, offset })
    }

    /// What is inside any structs of just one member; this if it is no such struct.
    pub fn unwrapped(&self) -> Self {
        let mut member = *self;
        while let Some(inner) = Self::only(member.ty, member.offset) {
            member = inner;
        }
        member
    }
}

impl fmt::Display for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "`{}`", Printable(name)),
            None => write!(f, "at offset {}", self.offset),
        }
    }
}

crate::debug_as_display!(Member<'_>);
