//! The values that a caller gives to specialization constants.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::text::{Printable, nearest};
use crate::{Module, Scalar, ScalarType, SpecConstant, SpecError};

/// Makes a [`Specialization`] from names or ids and their values.
///
/// ```
/// let values = ashpipe_reflect::spec! { "GROUP_SIZE" => 64, "BIAS" => 0.5, 7 => true };
/// assert_eq!(values.iter().count(), 3);
/// ```
#[macro_export]
macro_rules! spec {
    () => { $crate::Specialization::new() };
    ($($key:expr => $value:expr),+ $(,)?) => {{
        let mut values = $crate::Specialization::new();
        $(values.set($key, $value);)+
        values
    }};
}

/// Which constant a value is for: an id, a literal name, or a `String` for a name that is known only
/// at run time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum SpecKey {
    /// The constant of this name, and all that share its id.
    Name(Cow<'static, str>),
    /// Every constant with this `SpecId`.
    Id(u32),
}

impl From<&'static str> for SpecKey {
    #[inline]
    fn from(name: &'static str) -> Self {
        Self::Name(name.into())
    }
}

impl From<String> for SpecKey {
    fn from(name: String) -> Self {
        Self::Name(name.into())
    }
}

impl From<u32> for SpecKey {
    #[inline]
    fn from(id: u32) -> Self {
        Self::Id(id)
    }
}

/// A value that has not met its constant yet. It converts to the constant's type only if nothing
/// is lost, except that floats round to nearest.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum SpecValue {
    /// Sets a `bool`.
    Bool(bool),
    /// Sets any integer or float that holds it exactly.
    Signed(i64),
    /// Sets any integer or float that holds it exactly.
    Unsigned(u64),
    /// Sets a float that it does not overflow, or an integer that holds it exactly.
    Float(f64),
    /// Is read as the constant's own type: `true`, `-3`, `0x10`, `1.5`.
    Text(Box<str>),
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

impl SpecValue {
    /// The value as a `ty`, or `None` if that would change it.
    pub fn convert(&self, ty: ScalarType) -> Option<Scalar> {
        match *self {
            Self::Bool(value) => {
                (ty == ScalarType::Bool).then(|| Scalar::from_bits(ty, value.into()))
            }
            Self::Signed(value) => exact_integer(ty, value.into()),
            Self::Unsigned(value) => exact_integer(ty, value.into()),
            Self::Float(value) if ty.is_integer() => {
                exact_integer(ty, value as i128).filter(|_| value.fract() == 0.0)
            }
            Self::Float(value) => Scalar::from_f64(ty, value).filter(|rounded| {
                rounded.as_float().is_some_and(f64::is_finite) == value.is_finite()
            }),
            Self::Text(ref text) => parse(text.trim(), ty),
        }
    }

    /// Floats compare by their bits, so that a NaN equals itself.
    #[inline]
    fn identity(&self) -> (u8, u64, &str) {
        match self {
            Self::Bool(value) => (0, u64::from(*value), ""),
            Self::Signed(value) => (1, *value as u64, ""),
            Self::Unsigned(value) => (2, *value, ""),
            Self::Float(value) => (3, value.to_bits(), ""),
            Self::Text(text) => (4, 0, text),
        }
    }
}

fn exact_integer(ty: ScalarType, value: i128) -> Option<Scalar> {
    if ty.is_float() {
        let is_exact = |float: f64| float.is_finite() && float as i128 == value;
        return Scalar::from_f64(ty, value as f64).filter(|s| s.as_float().is_some_and(is_exact));
    }
    Some(Scalar::from_bits(ty, value as u64)).filter(|scalar| scalar.as_integer() == Some(value))
}

fn parse(text: &str, ty: ScalarType) -> Option<Scalar> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    match (digits.strip_prefix("0x").or(digits.strip_prefix("0X")), ty) {
        (_, ScalarType::Bool) => SpecValue::Bool(text.parse().ok()?).convert(ty),
        (Some(hex), _) if hex.starts_with('+') => None,
        (Some(hex), _) => exact_integer(ty, sign * i128::from(u64::from_str_radix(hex, 16).ok()?)),
        _ if ty.is_float() => {
            // Digits that overflow parse as infinity, which should take spelling out.
            let value: f64 = text.parse().ok()?;
            let has_overflowed = value.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
            SpecValue::Float(value).convert(ty).filter(|_| !has_overflowed)
        }
        _ => exact_integer(ty, text.parse().ok()?),
    }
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
        match self.identity() {
            (tag, _, text) if matches!(self, Self::Text(_)) => (tag, text).hash(state),
            (tag, bits, _) => (tag, bits).hash(state),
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
        }
    }
}

/// Values for specialization constants, by name or id. Make one with [`spec!`], with
/// [`set`](Self::set), or from a tuple of all of a module's values in ascending id order.
///
/// Up to four values are held without allocating.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Specialization {
    values: SmallVec<[(SpecKey, SpecValue); 4]>,
    /// How many of the first values came from a tuple. Their keys are positions, not ids.
    positional: u8,
}

impl Hash for Specialization {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.positional, self.values.as_slice()).hash(state);
    }
}

impl Specialization {
    /// No values: every constant keeps its default.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a constant, replacing an earlier value for the same key.
    #[inline]
    pub fn set(&mut self, key: impl Into<SpecKey>, value: impl Into<SpecValue>) -> &mut Self {
        let (key, value) = (key.into(), value.into());
        match self.values.iter_mut().skip(self.positional.into()).find(|(known, _)| *known == key) {
            Some((_, old)) => *old = value,
            None => self.values.push((key, value)),
        }
        self
    }

    /// Adds the values of `later`, which win over these.
    #[inline]
    pub fn merge(&mut self, later: Self) {
        if self.is_empty() || later.is_positional() {
            *self = later;
        } else {
            for (key, value) in later.values {
                self.set(key, value);
            }
        }
    }

    /// Whether no value is set.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether this was made from a tuple, and so suits one module only.
    #[inline]
    #[doc(hidden)]
    pub fn is_positional(&self) -> bool {
        self.positional > 0
    }

    /// The values that were given by name or id.
    pub fn iter(&self) -> impl Iterator<Item = (&SpecKey, &SpecValue)> {
        self.values.iter().skip(self.positional.into()).map(|(key, value)| (key, value))
    }

    /// Checks that each key is declared by at least one of `modules`.
    pub fn check_keys<'m>(
        &self,
        modules: impl Iterator<Item = &'m Module> + Clone,
    ) -> Result<(), SpecError> {
        let is_declared = |key| modules.clone().any(|m| m.spec_constants_for(key).next().is_some());
        match self.iter().find(|(key, _)| !is_declared(key)) {
            Some((key, _)) => Err(unknown(key, modules.flat_map(Module::spec_constants).collect())),
            None => Ok(()),
        }
    }

    /// The value for each of `module`'s constants, where one is given. Other keys are passed over.
    pub(crate) fn resolve(&self, module: &Module) -> Result<Resolved, SpecError> {
        let declared = module.spec_constants().len();
        let given = usize::from(self.positional);
        if given > 0 && given != declared {
            return Err(SpecError::WrongCount { given, declared });
        }
        let convert = |constant: SpecConstant, value: &SpecValue| {
            value.convert(constant.ty()).ok_or_else(|| SpecError::WrongValue {
                constant: constant.to_string(),
                ty: constant.ty(),
                value: value.clone(),
            })
        };
        let mut resolved: Resolved = smallvec::smallvec![None; declared];
        for (key, value) in self.iter() {
            for constant in module.spec_constants_for(key) {
                let value = convert(constant, value)?;
                if resolved[constant.index].replace(value).is_some_and(|other| other != value) {
                    return Err(SpecError::Conflict { constant: constant.to_string() });
                }
            }
        }
        for (constant, (_, value)) in module.spec_constants().zip(&self.values).take(given) {
            resolved[constant.index].get_or_insert(convert(constant, value)?);
        }
        Ok(resolved)
    }
}

/// A value or none for each specialization constant of a module, in ascending id order.
pub(crate) type Resolved = SmallVec<[Option<Scalar>; 4]>;

fn unknown(key: &SpecKey, declared: Vec<SpecConstant>) -> SpecError {
    let close = match key {
        SpecKey::Name(name) => nearest(name, declared.iter().filter_map(|c| c.name())),
        SpecKey::Id(_) => None,
    };
    let hint = match declared.iter().find(|c| close.is_some() && c.name() == close) {
        Some(c) => format!(
            "; did you mean `{}` (id {}, {})?",
            Printable(close.unwrap_or("")),
            c.id(),
            c.ty()
        ),
        None if declared.is_empty() => "; none is declared".to_owned(),
        None => {
            let listed: Vec<_> = declared.iter().take(16).map(ToString::to_string).collect();
            let more = if declared.len() > listed.len() { ", ..." } else { "" };
            format!("; declared: {}{more}", listed.join(", "))
        }
    };
    SpecError::Unknown { key: key.clone(), hint }
}

impl<K: Into<SpecKey>, V: Into<SpecValue>> FromIterator<(K, V)> for Specialization {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut values = Self::new();
        for (key, value) in pairs {
            values.set(key, value);
        }
        values
    }
}

macro_rules! from_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Into<SpecValue>, $($rest: Into<SpecValue>),*> From<($first, $($rest),*)> for Specialization {
            #[allow(non_snake_case, reason = "each value is named after its type")]
            fn from(($first, $($rest),*): ($first, $($rest),*)) -> Self {
                let values = [$first.into(), $($rest.into()),*];
                let positional = values.len() as u8;
                Self { values: (0..).map(SpecKey::Id).zip(values).collect(), positional }
            }
        }
        from_tuples!($($rest)*);
    };
}
from_tuples!(A B C D E F G H I J K L);
