//! Scalar types and their values.

use std::fmt;

use half::{bf16, f16};

use crate::minifloat::{E4M3, E5M2};

/// The type of a single number or `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ScalarType {
    /// A boolean.
    Bool,
    /// A signed integer of 8 bits.
    I8,
    /// A signed integer of 16 bits.
    I16,
    /// A signed integer of 32 bits.
    I32,
    /// A signed integer of 64 bits.
    I64,
    /// An unsigned integer of 8 bits.
    U8,
    /// An unsigned integer of 16 bits.
    U16,
    /// An unsigned integer of 32 bits.
    U32,
    /// An unsigned integer of 64 bits.
    U64,
    /// An IEEE 754 float of 16 bits.
    F16,
    /// An IEEE 754 float of 32 bits.
    F32,
    /// An IEEE 754 float of 64 bits.
    F64,
    /// A number of this many bits in another encoding, such as a float of 4 or 6.
    Other(u8),
    /// bfloat16: the upper half of an `f32`.
    BF16,
    /// A float of 8 bits, with 4 for its exponent. It has no infinity.
    F8E4M3,
    /// A float of 8 bits, with 5 for its exponent.
    F8E5M2,
}

impl ScalarType {
    /// Returns the type's width in bits. A `bool` counts as 32, as it does in a specialization map.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 | Self::F8E4M3 | Self::F8E5M2 => 8,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 16,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
            Self::Other(bits) => bits.into(),
        }
    }

    /// Returns the type's width in bytes, rounded up.
    #[inline]
    pub fn size(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Returns whether the type is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Returns whether the type is an integer, signed or unsigned.
    pub fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Returns whether the type is an IEEE 754 float: `F16`, `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Returns whether the type is bfloat16 or a float of 8 bits, which IEEE 754 does not define.
    pub fn is_small_float(self) -> bool {
        matches!(self, Self::BF16 | Self::F8E4M3 | Self::F8E5M2)
    }

    /// Returns the signed or unsigned integer type of the same width. Any other type is returned as
    /// it is.
    pub fn with_sign(self, is_signed: bool) -> Self {
        let (signed, unsigned) = match self {
            Self::I8 | Self::U8 => (Self::I8, Self::U8),
            Self::I16 | Self::U16 => (Self::I16, Self::U16),
            Self::I32 | Self::U32 => (Self::I32, Self::U32),
            Self::I64 | Self::U64 => (Self::I64, Self::U64),
            _ => return self,
        };
        if is_signed { signed } else { unsigned }
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Other(bits) => write!(f, "bits{bits}"),
            Self::BF16 => f.write_str("bf16"),
            Self::F8E4M3 => f.write_str("f8e4m3"),
            Self::F8E5M2 => f.write_str("f8e5m2"),
            _ if self.is_float() => write!(f, "f{}", self.bits()),
            _ if self.is_signed() => write!(f, "i{}", self.bits()),
            _ => write!(f, "u{}", self.bits()),
        }
    }
}

/// A value of a [`ScalarType`], held as its exact bits.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::{Scalar, ScalarType};
///
/// let value = Scalar::from_bits(ScalarType::I8, 0xff);
/// assert_eq!(value.as_integer(), Some(-1));
/// assert_eq!(value.as_float(), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    ty: ScalarType,
    bits: u64,
}

impl Scalar {
    /// Creates a value of type `ty` from `bits`, truncated to its width. A `bool` is true if any
    /// bit is set.
    #[inline]
    pub fn from_bits(ty: ScalarType, bits: u64) -> Self {
        let bits = match ty {
            ScalarType::Bool => u64::from(bits != 0),
            _ => {
                let spare = u64::BITS.saturating_sub(ty.bits());
                bits & u64::MAX.unbounded_shr(spare)
            }
        };
        Self { ty, bits }
    }

    /// The float of type `ty` nearest to `value`.
    pub(crate) fn from_f64(ty: ScalarType, value: f64) -> Option<Self> {
        let bits = match ty {
            ScalarType::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            ScalarType::BF16 => bf16::from_f32(round_to_odd(value)).to_bits().into(),
            ScalarType::F8E4M3 => E4M3.encode(value).into(),
            ScalarType::F8E5M2 => E5M2.encode(value).into(),
            ScalarType::F32 => (value as f32).to_bits().into(),
            ScalarType::F64 => value.to_bits(),
            _ => return None,
        };
        Some(Self { ty, bits })
    }

    /// Returns the value's type.
    pub fn ty(self) -> ScalarType {
        self.ty
    }

    /// Returns the value's bits, zero-extended. `true` is 1.
    pub fn to_bits(self) -> u64 {
        self.bits
    }

    /// The bits read as a signed integer, whatever the type says.
    pub(crate) fn sign_extended(self) -> i64 {
        let spare = u64::BITS.saturating_sub(self.ty.bits());
        (self.bits.unbounded_shl(spare) as i64).unbounded_shr(spare)
    }

    /// Returns the value if it is a `bool`.
    pub fn as_bool(self) -> Option<bool> {
        if self.ty == ScalarType::Bool { Some(self.bits != 0) } else { None }
    }

    /// Returns the value if it is an integer.
    pub fn as_integer(self) -> Option<i128> {
        if self.ty.is_signed() {
            Some(self.sign_extended().into())
        } else if self.ty.is_integer() {
            Some(self.bits.into())
        } else {
            None
        }
    }

    /// Returns the value if it is a float, including bfloat16 and the floats of 8 bits.
    pub fn as_float(self) -> Option<f64> {
        match self.ty {
            ScalarType::F16 => Some(f16::from_bits(self.bits as u16).to_f64()),
            ScalarType::BF16 => Some(bf16::from_bits(self.bits as u16).to_f64()),
            ScalarType::F8E4M3 => Some(E4M3.decode(self.bits as u8)),
            ScalarType::F8E5M2 => Some(E5M2.decode(self.bits as u8)),
            ScalarType::F32 => Some(f32::from_bits(self.bits as u32).into()),
            ScalarType::F64 => Some(f64::from_bits(self.bits)),
            _ => None,
        }
    }
}

/// Narrows so that rounding again, to 16 bits, gives what rounding once would have.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    // Of the two floats around `value`, take the odd one. It is never halfway between two `f16`s.
    let was_rounded_away = f64::from(nearest).abs() > value.abs();
    let toward_zero = nearest.to_bits() - u32::from(was_rounded_away);
    f32::from_bits(toward_zero | 1)
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(value) = self.as_bool() {
            return write!(f, "{value}");
        }
        if let Some(value) = self.as_integer() {
            return write!(f, "{value}");
        }
        match self.as_float() {
            Some(value) if self.ty == ScalarType::F64 => write!(f, "{value:?}"),
            // As an `f64`, the `f32` 0.1 would show as 0.10000000149011612.
            Some(value) => write!(f, "{:?}", value as f32),
            None => write!(f, "{:#x}", self.bits),
        }
    }
}
