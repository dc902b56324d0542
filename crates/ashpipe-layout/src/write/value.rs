//! Writing Rust values to members, with the shader's own offsets and strides.

use std::fmt;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Member, ScalarType, SourcePositions, SpecValue, TypeKind};

use super::numbers::Numbers;
use crate::{BindError, MAX_BLOCK_BYTES};

/// A Rust value that can be written to a member of a block.
///
/// Numbers convert only if nothing is lost, except that floats round to nearest. An array or slice
/// fills a vector, the columns of a matrix, or the start of an array. To implement it for a type of
/// your own, delegate to such a value.
///
/// # Examples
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
    /// Writes the value to `place`, converted to the member's type.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::WrongValue`] if the value does not have the member's shape, a number
    /// does not convert, or it would end past [`MAX_BLOCK_BYTES`]. Earlier parts of an array may
    /// have been written by then.
    fn write(&self, place: Place<'_>) -> Result<(), BindError>;
}

/// What a [`Place`] holds.
#[derive(Clone, Copy)]
enum Shape<'a> {
    /// A scalar, vector or matrix at `offset`. It is all or part of `whole`, which errors name.
    Numbers { numbers: Numbers, offset: u64, whole: Numbers },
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

    /// Puts it in `block`, which grows to hold a new element of a runtime array.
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
    /// Straight into the bytes of a block.
    Block(&'a mut Vec<u8>),
    /// Into a list, for a write that must be checked before it is made.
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
        // Compilers wrap some matrices and arrays in a struct of one member, which is looked
        // through here.
        let member = member.unwrapped();
        match Numbers::of(member) {
            Some(numbers) => Self::of_numbers(sink, path, numbers, member.offset()),
            None => Self { sink, path, shape: Shape::Other(member) },
        }
    }

    #[inline]
    pub(super) fn of_numbers(sink: Sink<'a>, path: &'a str, numbers: Numbers, offset: u64) -> Self {
        Self { sink, path, shape: Shape::Numbers { numbers, offset, whole: numbers } }
    }

    #[cold]
    fn refuse(&self, value: fmt::Arguments) -> BindError {
        let ty = match self.shape {
            // The value went wrong within a column, so the message says what a column is.
            Shape::Numbers { numbers, whole, .. } if whole.is_matrix() && !numbers.is_matrix() => {
                format!("{whole}, with columns of {}", whole.part())
            }
            Shape::Numbers { whole, .. } => whole.to_string(),
            Shape::Other(member) => member.ty().to_string(),
        };
        BindError::WrongValue {
            member: format!("`{}`", Printable(self.path)),
            ty,
            value: value.to_string(),
            // A place does not know its block, so whoever made it adds these.
            positions: SourcePositions::default(),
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
        if let Shape::Numbers { numbers, offset, .. } = self.shape
            && numbers.as_scalar() == Some(ty)
            && let Sink::Block(block) = &mut self.sink
            && let Ok(offset) = usize::try_from(offset)
            && let Some(rest) = block.get_mut(offset..)
            && let Some(room) = rest.first_chunk_mut()
        {
            *room = bytes;
            return Ok(());
        }
        self.convert(value.into())
    }

    /// Writes `value` as the type of the place, if it converts to that.
    fn convert(self, value: SpecValue) -> Result<(), BindError> {
        if let Shape::Numbers { numbers, offset, .. } = self.shape
            && let Some(ty) = numbers.as_scalar()
        {
            return self.store_as(ty, offset, value);
        }
        Err(self.refuse(format_args!("the single value {value}")))
    }

    fn store_as(self, ty: ScalarType, start: u64, value: SpecValue) -> Result<(), BindError> {
        let converted = match value {
            // A block stores a shader's `bool` as a `u32`.
            SpecValue::Bool(truth) if ty == ScalarType::U32 => {
                SpecValue::from(u32::from(truth)).convert(ty)
            }
            _ => value.convert(ty),
        };
        let Some(scalar) = converted else { return Err(self.refuse(format_args!("{value}"))) };

        // The block grows to hold what is stored, so a wild index must not get that far.
        let end = start.saturating_add(ty.size().into());
        if end > MAX_BLOCK_BYTES {
            return Err(self.refuse(format_args!(
                "anything that ends past the limit of {MAX_BLOCK_BYTES} bytes"
            )));
        }

        // In little-endian order, a narrow number is the first bytes of the 64 bits.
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

    /// Writes `values` to the lanes of a vector, the columns of a matrix, or the start of an array.
    #[inline]
    fn write_parts<T: ShaderValue>(mut self, values: &[T]) -> Result<(), BindError> {
        let count = values.len();
        let path = self.path;
        match self.shape {
            // A vector or matrix must be given in full. A scalar has 0 parts, and takes no list.
            Shape::Numbers { numbers, offset, whole }
                if count > 0 && count == numbers.parts().count as usize =>
            {
                let stride = u64::from(numbers.parts().stride);
                let part = numbers.part();
                for (index, value) in values.iter().enumerate() {
                    let offset = offset.saturating_add(index as u64 * stride);
                    let shape = Shape::Numbers { numbers: part, offset, whole };
                    value.write(Place { sink: self.sink.reborrow(), path, shape })?;
                }
                Ok(())
            }
            Shape::Other(array) if is_array_with_room(array, count) => {
                for (index, value) in values.iter().enumerate() {
                    let Some(element) = array.element(index as u32) else { break };
                    value.write(Place::new(self.sink.reborrow(), path, element))?;
                }
                Ok(())
            }
            _ => Err(self.refuse(format_args!("{count} values"))),
        }
    }
}

fn is_array_with_room(member: Member, count: usize) -> bool {
    let TypeKind::Array { length, .. } = member.ty().kind() else { return false };
    // A runtime array takes as many elements as can be indexed.
    count <= length.unwrap_or(u32::MAX) as usize
}

impl fmt::Debug for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Place").field("path", &self.path).finish_non_exhaustive()
    }
}

/// For the Rust types that a shader has too, which are copied if the member has that type.
macro_rules! exact_values {
    ($($ty:ty = $scalar:ident),*) => {
        $(impl ShaderValue for $ty {
            #[inline]
            fn write(&self, place: Place<'_>) -> Result<(), BindError> {
                place.write_scalar(ScalarType::$scalar, self.to_ne_bytes(), *self)
            }
        })*
    };
}
exact_values!(i8 = I8, i16 = I16, i32 = I32, i64 = I64);
exact_values!(u8 = U8, u16 = U16, u32 = U32, u64 = U64);
exact_values!(f32 = F32, f64 = F64);

/// For the Rust types that no block stores as they are.
macro_rules! converted_values {
    ($($ty:ty),*) => {
        $(impl ShaderValue for $ty {
            fn write(&self, place: Place<'_>) -> Result<(), BindError> {
                place.convert((*self).into())
            }
        })*
    };
}
converted_values!(bool, isize, usize);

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
