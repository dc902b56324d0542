//! A value for a specialization constant, and converting it to the constant's type.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::text::Printable;
use crate::{Scalar, ScalarType};

/// A value for a specialization constant whose type is not known yet. It converts to the constant's
/// type only if nothing is lost, except that floats round to nearest.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::{ScalarType, SpecValue};
///
/// let value = SpecValue::from(300);
/// assert_eq!(value.convert(ScalarType::F32).unwrap().as_float(), Some(300.0));
/// assert_eq!(value.convert(ScalarType::U8), None);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum SpecValue {
    /// A boolean, which sets only a `bool`.
    Bool(bool),
    /// A signed integer, which sets any integer or float that holds it exactly.
    Signed(i64),
    /// An unsigned integer, which sets any integer or float that holds it exactly.
    Unsigned(u64),
    /// A float, which sets a float that it does not overflow, or an integer that holds it exactly.
    Float(f64),
    /// Text that is parsed as the constant's own type: `true`, `-3`, `0x10`, `1.5`.
    Text(Box<str>),
    /// The bits of a 32-bit constant, as Vulkan would take them.
    ///
    /// It sets a `bool` to true if it is not 0, and an integer of another width to its number. It
    /// is ignored where no module declares its key.
    Word(u32),
}

macro_rules! value_from {
    ($variant:ident as $wide:ty: $($source:ty),*) => {$(
        impl From<$source> for SpecValue {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )*};
}
value_from!(Bool as bool: bool);
value_from!(Signed as i64: i8, i16, i32, i64, isize);
value_from!(Unsigned as u64: u8, u16, u32, u64, usize);
value_from!(Float as f64: f32, f64);

impl From<Scalar> for SpecValue {
    fn from(value: Scalar) -> Self {
        if let Some(float) = value.as_float() {
            return Self::Float(float);
        }
        match value.as_integer() {
            Some(negative @ ..0) => Self::Signed(negative as i64),
            Some(integer) => Self::Unsigned(integer as u64),
            None => Self::Bool(value.to_bits() != 0),
        }
    }
}

impl SpecValue {
    /// Converts the value to type `ty`, or returns `None` if that would change it by more than the
    /// rounding of a float.
    pub fn convert(&self, ty: ScalarType) -> Option<Scalar> {
        match *self {
            Self::Bool(value) if ty == ScalarType::Bool => {
                Some(Scalar::from_bits(ty, value.into()))
            }
            Self::Bool(_) => None,
            Self::Signed(value) => from_integer(ty, value.into()),
            Self::Unsigned(value) => from_integer(ty, value.into()),
            Self::Float(value) => from_float(ty, value),
            Self::Text(ref text) => from_text(ty, text.trim()),
            Self::Word(word) => from_word(ty, word),
        }
    }

    /// The variant's tag, bits and text. Floats compare by their bits, so that a NaN equals itself.
    #[inline]
    fn identity(&self) -> (u8, u64, &str) {
        match self {
            Self::Bool(value) => (0, u64::from(*value), ""),
            Self::Signed(value) => (1, *value as u64, ""),
            Self::Unsigned(value) => (2, *value, ""),
            Self::Float(value) => (3, value.to_bits(), ""),
            Self::Text(text) => (4, 0, text),
            Self::Word(word) => (5, u64::from(*word), ""),
        }
    }
}

fn from_word(ty: ScalarType, word: u32) -> Option<Scalar> {
    if ty == ScalarType::Bool || ty.bits() == 32 {
        return Some(Scalar::from_bits(ty, word.into()));
    }
    // A word is not the bits of a float of any other width, and may not be meant as its number.
    if !ty.is_integer() {
        return None;
    }
    let is_signed = Scalar::from_bits(ty, u64::MAX).as_integer() == Some(-1);
    let number = if is_signed { i128::from(word as i32) } else { i128::from(word) };
    from_integer(ty, number)
}

fn from_integer(ty: ScalarType, value: i128) -> Option<Scalar> {
    // Nothing was lost if converting back gives the same integer.
    if ty.is_float() || ty.is_small_float() {
        let scalar = Scalar::from_f64(ty, value as f64)?;
        let float = scalar.as_float()?;
        let is_exact = float.is_finite() && float as i128 == value;
        if is_exact { Some(scalar) } else { None }
    } else {
        let scalar = Scalar::from_bits(ty, value as u64);
        if scalar.as_integer() == Some(value) { Some(scalar) } else { None }
    }
}

fn from_float(ty: ScalarType, value: f64) -> Option<Scalar> {
    if ty.is_integer() {
        // The fraction of an infinity or a NaN is NaN, so those are refused too.
        return if value.fract() == 0.0 { from_integer(ty, value as i128) } else { None };
    }
    let rounded = Scalar::from_f64(ty, value)?;
    let result = rounded.as_float()?;
    // One type has no infinity, and makes a NaN of it.
    let has_overflowed =
        (value.is_finite() && !result.is_finite()) || (result.is_nan() && !value.is_nan());
    if has_overflowed { None } else { Some(rounded) }
}

fn from_text(ty: ScalarType, text: &str) -> Option<Scalar> {
    if ty == ScalarType::Bool {
        let value: bool = text.parse().ok()?;
        return Some(Scalar::from_bits(ty, value.into()));
    }
    let digits = text.strip_prefix('-').unwrap_or(text);
    if let Some(hex) = digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        // `from_str_radix` would accept a sign here.
        if hex.starts_with('+') {
            return None;
        }
        let magnitude = i128::from(u64::from_str_radix(hex, 16).ok()?);
        let value = if text.starts_with('-') { -magnitude } else { magnitude };
        return from_integer(ty, value);
    }
    if !ty.is_float() && !ty.is_small_float() {
        return from_integer(ty, text.parse().ok()?);
    }
    // Digits that overflow parse as infinity. Only `inf`, spelled out, may give that.
    let value: f64 = text.parse().ok()?;
    if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    from_float(ty, value)
}

impl PartialEq for SpecValue {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for SpecValue {}

impl Hash for SpecValue {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (tag, bits, text) = self.identity();
        match self {
            Self::Text(_) => (tag, text).hash(state),
            _ => (tag, bits).hash(state),
        }
    }
}

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Signed(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "`{}`", Printable(text)),
            Self::Word(word) => write!(f, "the word {word:#x}"),
        }
    }
}
