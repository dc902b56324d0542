//! Writing Rust values to members, with the shader's own offsets and strides.

use std::fmt;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Member, ScalarType, SpecValue, TypeKind};

use crate::{BindError, MAX_BLOCK_BYTES};

/// A Rust value that can be written to a member of a block.
///
/// Numbers convert only if nothing is lost, except that floats round to nearest. An array or slice
/// fills a vector, the columns of a matrix, or the start of an array. For a type of your own, hand
/// on such a value:
///
/// ```
/// use ashpipe_layout::{BindError, Place, ShaderValue};
///
/// struct Point { x: f32, y: f32 }
///
/// impl ShaderValue for Point {
///     fn write(&self, place: Place<'_>) -> Result<(), BindError> {
///         [self.x, self.y].write(place)
///     }
/// }
/// ```
pub trait ShaderValue {
    /// Writes the value to `place`, or says why it does not fit there.
    fn write(&self, place: Place<'_>) -> Result<(), BindError>;
}

/// Where the numbers of a scalar, vector or matrix lie. Unlike a member, it borrows no module.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Numbers {
    scalar: ScalarType,
    /// The count and stride of columns, and of the lanes in each. A count is 0 if there are none.
    columns: (u32, u32),
    lanes: (u32, u32),
}

impl Numbers {
    pub(super) fn of(member: Member) -> Option<Self> {
        let none = (0, 0);
        let (scalar, columns, lanes) = match member.ty().kind() {
            TypeKind::Scalar(scalar) => (scalar, none, none),
            TypeKind::Pointer { .. } => (ScalarType::U64, none, none),
            TypeKind::Vector { scalar, components, .. } => {
                (scalar, none, (components, lane_stride(member).unwrap_or(scalar.size())))
            }
            TypeKind::Matrix { scalar, columns, rows, .. } => {
                let (far, near) = (member.matrix_stride().unwrap_or(0), scalar.size());
                let (across, down) = if member.is_row_major() { (near, far) } else { (far, near) };
                (scalar, (columns, across), (rows, down))
            }
            _ => return None,
        };
        Some(Self { scalar, columns, lanes })
    }

    /// Whether the numbers that both have are stored alike. One may have more than the other.
    pub(super) fn lie_like(self, other: Self) -> bool {
        let strides_agree = |(count, stride): (u32, u32), (other_count, other_stride)| {
            count == 0 || other_count == 0 || stride == other_stride
        };
        self.scalar.size() == other.scalar.size()
            && self.scalar.is_float() == other.scalar.is_float()
            && strides_agree(self.columns, other.columns)
            && strides_agree(self.lanes, other.lanes)
    }

    /// How many parts it has, the bytes from one to the next, and what each is.
    #[inline]
    fn parts(self) -> (u32, u32, Self) {
        match (self.columns, self.lanes) {
            ((0, _), (count, stride)) => (count, stride, Self { lanes: (0, 0), ..self }),
            ((count, stride), _) => (count, stride, Self { columns: (0, 0), ..self }),
        }
    }
}

/// A column of a row-major matrix has its lanes a stride apart.
fn lane_stride(vector: Member) -> Option<u32> {
    (vector.element(1)?.offset() - vector.offset()).try_into().ok()
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.columns.0, self.lanes.0) {
            (0, 0) => self.scalar.fmt(f),
            (0, lanes) => write!(f, "vec{lanes}<{}>", self.scalar),
            (columns, rows) => write!(f, "mat{columns}x{rows}<{}>", self.scalar),
        }
    }
}

#[derive(Clone, Copy)]
enum Shape<'a> {
    /// Numbers, their offset, and the whole member that they are part of.
    Numbers(Numbers, u64, Numbers),
    /// An array or a struct.
    Other(Member<'a>),
}

/// One number of a value, as it is to be stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stored {
    pub(super) offset: usize,
    length: usize,
    bytes: [u8; 8],
}

impl Stored {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// Puts it in `block`, which grows if it must.
    pub(super) fn store_in(&self, block: &mut Vec<u8>) {
        let end = self.offset + self.length;
        if block.len() < end {
            block.resize(end, 0);
        }
        block[self.offset..end].copy_from_slice(self.bytes());
    }
}

/// Where the numbers of a value go.
pub(super) enum Sink<'a> {
    Block(&'a mut Vec<u8>),
    /// For a write that must be checked before it is made.
    List(&'a mut Vec<Stored>),
}

impl Sink<'_> {
    #[inline]
    fn reborrow(&mut self) -> Sink<'_> {
        match self {
            Self::Block(bytes) => Sink::Block(bytes),
            Self::List(numbers) => Sink::List(numbers),
        }
    }
}

/// A member of a block, or a part of one, that a [`ShaderValue`] is written to.
pub struct Place<'a> {
    sink: Sink<'a>,
    path: &'a str,
    shape: Shape<'a>,
}

impl<'a> Place<'a> {
    pub(super) fn new(sink: Sink<'a>, path: &'a str, member: Member<'a>) -> Self {
        let member = member.unwrapped();
        match Numbers::of(member) {
            Some(numbers) => Self::of_numbers(sink, path, numbers, member.offset()),
            None => Self { sink, path, shape: Shape::Other(member) },
        }
    }

    #[inline]
    pub(super) fn of_numbers(sink: Sink<'a>, path: &'a str, numbers: Numbers, offset: u64) -> Self {
        Self { sink, path, shape: Shape::Numbers(numbers, offset, numbers) }
    }

    #[cold]
    fn refuse(&self, value: fmt::Arguments) -> BindError {
        let ty = match self.shape {
            Shape::Numbers(part, _, whole) if part.columns.0 != whole.columns.0 => {
                format!("{whole}, with columns of {}", whole.parts().2)
            }
            Shape::Numbers(.., whole) => whole.to_string(),
            Shape::Other(member) => member.ty().to_string(),
        };
        BindError::WrongValue {
            member: format!("`{}`", Printable(self.path)),
            ty,
            value: value.to_string(),
        }
    }

    /// Writes `bytes` as they are if the place is a `ty`, and otherwise converts `value`.
    #[inline]
    fn write_scalar<const N: usize>(
        mut self,
        ty: ScalarType,
        bytes: [u8; N],
        value: impl Into<SpecValue>,
    ) -> Result<(), BindError> {
        if let Shape::Numbers(Numbers { scalar, lanes: (0, _), .. }, offset, _) = self.shape
            && scalar == ty
            && let Sink::Block(block) = &mut self.sink
            && let Some(room) = usize::try_from(offset)
                .ok()
                .and_then(|offset| block.get_mut(offset..)?.first_chunk_mut())
        {
            *room = bytes;
            return Ok(());
        }
        self.convert(value.into())
    }

    fn convert(self, value: SpecValue) -> Result<(), BindError> {
        let Shape::Numbers(Numbers { scalar: ty, lanes: (0, _), .. }, start, _) = self.shape else {
            return Err(self.refuse(format_args!("the single value {value}")));
        };
        let converted = match value {
            // A block stores a shader's `bool` as a `u32`.
            SpecValue::Bool(truth) if ty == ScalarType::U32 => {
                SpecValue::from(u32::from(truth)).convert(ty)
            }
            _ => value.convert(ty),
        };
        let Some(scalar) = converted else { return Err(self.refuse(format_args!("{value}"))) };
        let end = start.saturating_add(ty.size().into());
        if end > MAX_BLOCK_BYTES {
            return Err(self.refuse(format_args!(
                "anything that ends past the limit of {MAX_BLOCK_BYTES} bytes"
            )));
        }
        let mut stored = Stored {
            offset: start as usize,
            length: ty.size() as usize,
            bytes: scalar.to_bits().to_le_bytes(),
        };
        if cfg!(target_endian = "big") {
            stored.bytes[..stored.length].reverse();
        }
        match self.sink {
            Sink::Block(block) => stored.store_in(block),
            Sink::List(numbers) => numbers.push(stored),
        }
        Ok(())
    }

    #[inline]
    fn write_parts<T: ShaderValue>(mut self, values: &[T]) -> Result<(), BindError> {
        let (count, path) = (values.len(), self.path);
        match self.shape {
            Shape::Numbers(numbers, offset, whole)
                if count > 0 && count == numbers.parts().0 as usize =>
            {
                let (_, stride, part) = numbers.parts();
                values.iter().zip(0u64..).try_for_each(|(value, index)| {
                    let shape = Shape::Numbers(
                        part,
                        offset.saturating_add(index * u64::from(stride)),
                        whole,
                    );
                    value.write(Place { sink: self.sink.reborrow(), path, shape })
                })
            }
            Shape::Other(array) if has_room(array, count) => {
                let elements = (0..=u32::MAX).map_while(|index| array.element(index));
                values.iter().zip(elements).try_for_each(|(value, element)| {
                    value.write(Place::new(self.sink.reborrow(), path, element))
                })
            }
            _ => Err(self.refuse(format_args!("{count} values"))),
        }
    }
}

fn has_room(array: Member, count: usize) -> bool {
    matches!(array.ty().kind(), TypeKind::Array { length, .. } if count <= length.unwrap_or(u32::MAX) as usize)
}

impl fmt::Debug for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Place").field("path", &self.path).finish_non_exhaustive()
    }
}

macro_rules! scalar_values {
    ($($ty:ty = $scalar:ident),*; $($converted:ty),*) => {
        $(impl ShaderValue for $ty {
            #[inline]
            fn write(&self, place: Place<'_>) -> Result<(), BindError> {
                place.write_scalar(ScalarType::$scalar, self.to_ne_bytes(), *self)
            }
        })*
        $(impl ShaderValue for $converted {
            fn write(&self, place: Place<'_>) -> Result<(), BindError> {
                place.convert((*self).into())
            }
        })*
    };
}
scalar_values!(i8 = I8, i16 = I16, i32 = I32, i64 = I64, u8 = U8, u16 = U16, u32 = U32, u64 = U64, f32 = F32, f64 = F64; bool, isize, usize);

impl<T: ShaderValue> ShaderValue for [T] {
    fn write(&self, place: Place<'_>) -> Result<(), BindError> {
        place.write_parts(self)
    }
}

impl<T: ShaderValue, const N: usize> ShaderValue for [T; N] {
    fn write(&self, place: Place<'_>) -> Result<(), BindError> {
        place.write_parts(self)
    }
}

impl<T: ShaderValue + ?Sized> ShaderValue for &T {
    #[inline]
    fn write(&self, place: Place<'_>) -> Result<(), BindError> {
        T::write(self, place)
    }
}

impl<T: ShaderValue> ShaderValue for Vec<T> {
    fn write(&self, place: Place<'_>) -> Result<(), BindError> {
        place.write_parts(self)
    }
}
