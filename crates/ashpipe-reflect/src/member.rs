//! The view of a struct's member.

use std::fmt;

use crate::extents::member_size;
use crate::tables::{Flags, MemberRow, Number};
use crate::text::Printable;
use crate::{Type, TypeKind};

/// A member of a struct, or an element of such a member, with its byte offset.
///
/// # Examples
///
/// ```
/// # fn f(block: ashpipe_reflect::Block) {
/// for member in block.members() {
///     println!("{member} is {} at bytes {}..{}", member.ty(), member.offset(), member.end());
/// }
/// # }
/// ```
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

    /// Returns the member's name, unless it was stripped. An element has the name of its array.
    pub fn name(&self) -> Option<&'m str> {
        self.ty.module.tables.name(self.row.notes.name)
    }

    /// Returns the member's type.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// Returns the member's byte offset from the start of the block or type through which it was
    /// reached.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Returns the member's size in bytes: stride times length for an array, stride times columns
    /// for a matrix (times rows if it is row-major), and 0 for a runtime array.
    pub fn size(&self) -> u64 {
        member_size(&self.ty.module.tables, &self.ty.module.extents, self.ty.index, self.row)
    }

    /// Returns the byte offset at which the member ends: its offset plus its size.
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size())
    }

    /// Returns the `ArrayStride`, the bytes from one element to the next, if the member is an
    /// array.
    pub fn array_stride(&self) -> Option<u32> {
        if let TypeKind::Array { stride, .. } = self.ty.kind() { stride } else { None }
    }

    /// Returns the `MatrixStride`, the bytes from one column (or row) to the next, if the member is
    /// a matrix or an array of them.
    pub fn matrix_stride(&self) -> Option<u32> {
        self.row.notes.get(Number::MATRIX_STRIDE)
    }

    /// Returns whether the member is decorated `RowMajor`, so that a matrix is stored row by row.
    pub fn is_row_major(&self) -> bool {
        self.row.notes.flags.contains(Flags::ROW_MAJOR)
    }

    /// Returns the members of this member if it is a struct, and none otherwise.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        Self::all(self.ty, self.offset)
    }

    /// Returns element `index` of an array, that component of a vector, or that column of a matrix.
    ///
    /// It is `None` past the end and for other types. It is also `None` for a row-major matrix,
    /// whose columns are not contiguous.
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

    /// Returns the member inside any nested structs that have just one member, or this member if it
    /// is no such struct.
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
