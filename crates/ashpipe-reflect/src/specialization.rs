//! The values that a caller gives to specialization constants.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::text::{Printable, nearest};
use crate::{Module, Scalar, SpecConstant, SpecError, SpecValue};

/// How many declared constants the error for an unknown key lists.
const LISTED_CONSTANTS: usize = 16;

/// Creates a [`Specialization`] from names or ids and their values.
///
/// # Examples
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

/// The name or id of the specialization constant that a value is for.
///
/// It converts from a `u32` id, a literal name, or a `String` for a name that is known only at run
/// time.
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

/// Values for specialization constants, by name or id.
///
/// Create one with [`spec!`], with [`set`](Self::set), or from a tuple of all of a module's values
/// in ascending order of id. Up to four values are held without allocating.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::{Specialization, spec};
///
/// let mut values = spec! { "GROUP_SIZE" => 64, 7 => true };
/// values.set("GROUP_SIZE", 128);
/// assert_eq!(values, spec! { "GROUP_SIZE" => 128, 7 => true });
///
/// let all = Specialization::from((128, 0.5, true));
/// assert!(all.is_positional());
/// ```
#[doc(alias = "VkSpecializationInfo")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Specialization {
    pub(crate) values: SmallVec<[(SpecKey, SpecValue); 4]>,
    /// How many of the first values came from a tuple. Their keys are positions, not ids.
    pub(crate) positional: u8,
}

impl Hash for Specialization {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.positional, self.values.as_slice()).hash(state);
    }
}

impl Specialization {
    /// Creates an empty set of values, with which every constant keeps its default.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates values that give each [word](SpecValue::Word) to the constant whose id is its index.
    ///
    /// Ids that a module does not declare are ignored. One table can so serve all the variants of a
    /// kernel, even after an optimizer has stripped their names and their unused constants.
    ///
    /// # Examples
    ///
    /// ```
    /// let values = ashpipe_reflect::Specialization::from_words(&[128, 4, 0.5f32.to_bits()]);
    /// assert_eq!(values.iter().count(), 3);
    /// ```
    pub fn from_words(words: &[u32]) -> Self {
        let mut values = SmallVec::with_capacity(words.len());
        for (id, &word) in (0..).zip(words) {
            values.push((SpecKey::Id(id), SpecValue::Word(word)));
        }
        Self { values, positional: 0 }
    }

    /// Sets the value of a constant, replacing an earlier value for the same key.
    #[inline]
    pub fn set(&mut self, key: impl Into<SpecKey>, value: impl Into<SpecValue>) -> &mut Self {
        let key = key.into();
        let value = value.into();
        // A tuple's keys are positions, which must not be mistaken for ids.
        let mut keyed = self.values.iter_mut().skip(self.positional.into());
        match keyed.find(|(known, _)| *known == key) {
            Some((_, old)) => *old = value,
            None => self.values.push((key, value)),
        }
        self
    }

    /// Adds the values of `later`, which replace those for the same keys. If `later` came from a
    /// tuple, it replaces all.
    #[inline]
    pub fn merge(&mut self, later: Self) {
        // A tuple sets every constant, so no earlier value would be left.
        if self.is_empty() || later.is_positional() {
            *self = later;
        } else {
            for (key, value) in later.values {
                self.set(key, value);
            }
        }
    }

    /// Returns whether no value is set.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Returns whether the values came from a tuple, and so suit one module only.
    #[inline]
    pub fn is_positional(&self) -> bool {
        self.positional > 0
    }

    /// Returns the values that were given by name or id, with their keys. Those from a tuple are
    /// left out.
    pub fn iter(&self) -> impl Iterator<Item = (&SpecKey, &SpecValue)> {
        self.values.iter().skip(self.positional.into()).map(|(key, value)| (key, value))
    }

    /// Checks that at least one of `modules` declares a constant for each key. A key whose value is
    /// a [word](SpecValue::Word) needs none.
    ///
    /// # Errors
    ///
    /// Returns [`SpecError::Unknown`] for the first key that no module declares.
    pub fn check_keys<'m>(
        &self,
        modules: impl Iterator<Item = &'m Module> + Clone,
    ) -> Result<(), SpecError> {
        for (key, value) in self.iter() {
            if matches!(value, SpecValue::Word(_)) {
                continue;
            }
            let is_declared =
                modules.clone().any(|module| module.spec_constants_for(key).next().is_some());
            if !is_declared {
                let declared: Vec<_> = modules.flat_map(Module::spec_constants).collect();
                return Err(unknown(key, &declared));
            }
        }
        Ok(())
    }

    /// The value for each of `module`'s constants, where one is given. Other keys are passed over.
    pub(crate) fn resolve(&self, module: &Module) -> Result<Resolved, SpecError> {
        let declared = module.spec_constants().len();
        let given = usize::from(self.positional);
        if given > 0 && given != declared {
            return Err(SpecError::WrongCount { given, declared });
        }
        let mut resolved: Resolved = smallvec::smallvec![None; declared];
        for (key, value) in self.iter() {
            for constant in module.spec_constants_for(key) {
                let value = convert(value, constant)?;
                // A name and an id can lead to the same constant.
                if let Some(earlier) = resolved[constant.index]
                    && earlier != value
                {
                    let positions = SpecConstant::positions(&[constant]);
                    return Err(SpecError::Conflict { constant: constant.to_string(), positions });
                }
                resolved[constant.index] = Some(value);
            }
        }
        // Values by name or id were set after the tuple, so it only fills the gaps.
        for (constant, (_, value)) in module.spec_constants().zip(&self.values).take(given) {
            let value = convert(value, constant)?;
            resolved[constant.index].get_or_insert(value);
        }
        Ok(resolved)
    }
}

/// A value or none for each specialization constant of a module, in ascending id order.
pub(crate) type Resolved = SmallVec<[Option<Scalar>; 4]>;

fn convert(value: &SpecValue, constant: SpecConstant) -> Result<Scalar, SpecError> {
    value.convert(constant.ty()).ok_or_else(|| SpecError::WrongValue {
        constant: constant.to_string(),
        ty: constant.ty(),
        value: value.clone(),
        positions: SpecConstant::positions(&[constant]),
    })
}

/// The error for a `key` that none of the `declared` constants has.
fn unknown(key: &SpecKey, declared: &[SpecConstant]) -> SpecError {
    let error = |hint, meant: &[SpecConstant]| SpecError::Unknown {
        key: key.clone(),
        hint,
        positions: SpecConstant::positions(meant),
    };
    if declared.is_empty() {
        return error("; none is declared".to_owned(), &[]);
    }
    if let SpecKey::Name(name) = key
        && let Some(close) = nearest(name, declared.iter().filter_map(SpecConstant::name))
        && let Some(constant) = declared.iter().find(|constant| constant.name() == Some(close))
    {
        let close = Printable(close);
        let hint = format!("; did you mean `{close}` (id {}, {})?", constant.id(), constant.ty());
        return error(hint, &[*constant]);
    }
    let listed: Vec<_> = declared.iter().take(LISTED_CONSTANTS).map(ToString::to_string).collect();
    let more = if declared.len() > listed.len() { ", ..." } else { "" };
    let mut hint = format!("; declared: {}{more}", listed.join(", "));
    if matches!(key, SpecKey::Name(_)) && declared.iter().all(|constant| constant.name().is_none())
    {
        hint += "; their names were stripped, so give an id";
    }
    error(hint, &[])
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
