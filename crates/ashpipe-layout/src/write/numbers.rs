//! Where the numbers of a scalar, vector or matrix lie in a block.

use std::fmt;

use ashpipe_reflect::{Member, ScalarType, TypeKind};

/// Evenly spaced parts: the columns of a matrix, or the lanes of a vector.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Series {
    pub(super) count: u32,
    /// The bytes from one part to the next.
    pub(super) stride: u32,
}

impl Series {
    const NONE: Self = Self { count: 0, stride: 0 };

    /// Whether the parts that both have are in the same places.
    fn lies_like(self, other: Self) -> bool {
        self.count == 0 || other.count == 0 || self.stride == other.stride
    }
}

/// The layout of a scalar, vector or matrix. Unlike a member, it borrows no module.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Numbers {
    scalar: ScalarType,
    /// Only a matrix has any.
    columns: Series,
    /// Those of a vector, or of each column. A scalar has none.
    lanes: Series,
}

impl Numbers {
    /// `None` for an array or a struct.
    pub(super) fn of(member: Member) -> Option<Self> {
        match member.ty().kind() {
            TypeKind::Scalar(scalar) => Some(Self::single(scalar)),
            // A pointer in a block is a 64-bit device address.
            TypeKind::Pointer { .. } => Some(Self::single(ScalarType::U64)),
            TypeKind::Vector { scalar, components, .. } => {
                let stride = lane_stride(member).unwrap_or(scalar.size());
                let lanes = Series { count: components, stride };
                Some(Self { scalar, columns: Series::NONE, lanes })
            }
            TypeKind::Matrix { scalar, columns, rows, .. } => {
                // `MatrixStride` separates the rows of a row-major matrix, and the columns of any
                // other. In the other direction, the numbers are packed.
                let matrix_stride = member.matrix_stride().unwrap_or(0);
                let mut columns = Series { count: columns, stride: scalar.size() };
                let mut lanes = Series { count: rows, stride: scalar.size() };
                if member.is_row_major() {
                    lanes.stride = matrix_stride;
                } else {
                    columns.stride = matrix_stride;
                }
                Some(Self { scalar, columns, lanes })
            }
            _ => None,
        }
    }

    fn single(scalar: ScalarType) -> Self {
        Self { scalar, columns: Series::NONE, lanes: Series::NONE }
    }

    /// Its type, if it is just one number.
    #[inline]
    pub(super) fn as_scalar(self) -> Option<ScalarType> {
        if self.lanes.count == 0 { Some(self.scalar) } else { None }
    }

    #[inline]
    pub(super) fn is_matrix(self) -> bool {
        self.columns.count > 0
    }

    /// The columns of a matrix, or else the lanes.
    #[inline]
    pub(super) fn parts(self) -> Series {
        if self.is_matrix() { self.columns } else { self.lanes }
    }

    /// What each of [`parts`](Self::parts) is.
    #[inline]
    pub(super) fn part(self) -> Self {
        if self.is_matrix() {
            Self { columns: Series::NONE, ..self }
        } else {
            Self { lanes: Series::NONE, ..self }
        }
    }

    /// Whether the numbers that both have are stored alike. One may have more than the other.
    pub(super) fn lie_like(self, other: Self) -> bool {
        // Signed and unsigned integers store the values that both can hold in the same way.
        self.scalar.size() == other.scalar.size()
            && (self.scalar == other.scalar || !(self.scalar.is_float() || other.scalar.is_float()))
            && self.columns.lies_like(other.columns)
            && self.lanes.lies_like(other.lanes)
    }
}

/// The bytes between a vector's lanes. They are not packed in a column of a row-major matrix.
fn lane_stride(vector: Member) -> Option<u32> {
    let second = vector.element(1)?;
    u32::try_from(second.offset() - vector.offset()).ok()
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.columns.count, self.lanes.count) {
            (0, 0) => self.scalar.fmt(f),
            (0, lanes) => write!(f, "vec{lanes}<{}>", self.scalar),
            (columns, rows) => write!(f, "mat{columns}x{rows}<{}>", self.scalar),
        }
    }
}
