//! Picking a resource by name or by number.

use std::borrow::Cow;
use std::fmt;

use ashpipe_reflect::Resource;
use ashpipe_reflect::text::Printable;

/// A reference to a shader resource, by name or by set and binding number.
///
/// Functions take anything that converts to one: `"albedo"`, or `(set, binding)`, which also works
/// where names were stripped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selector<'a> {
    /// The name of a variable or of its block.
    Name(Cow<'a, str>),
    /// A set number and a binding number.
    Number(u32, u32),
}

impl Selector<'_> {
    /// Converts the selector to one that owns its name.
    pub fn into_owned(self) -> Selector<'static> {
        match self {
            Self::Name(name) => Selector::Name(name.into_owned().into()),
            Self::Number(set, binding) => Selector::Number(set, binding),
        }
    }

    pub(crate) fn matches(&self, resource: Resource) -> bool {
        match self {
            Self::Name(name) => names(resource).any(|own| own == name),
            Self::Number(set, binding) => (resource.set(), resource.binding()) == (*set, *binding),
        }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

/// What a resource answers to: its variable's name, then its block's.
pub(crate) fn names(resource: Resource<'_>) -> impl Iterator<Item = &str> {
    resource.name().into_iter().chain(resource.block().and_then(|block| block.ty().name()))
}

impl<'a> From<&'a str> for Selector<'a> {
    #[inline]
    fn from(name: &'a str) -> Self {
        Self::Name(name.into())
    }
}

impl<'a> From<&'a Selector<'_>> for Selector<'a> {
    #[inline]
    fn from(selector: &'a Selector<'_>) -> Self {
        match selector {
            Selector::Name(name) => Self::Name(Cow::Borrowed(name)),
            &Selector::Number(set, binding) => Self::Number(set, binding),
        }
    }
}

impl<'a> From<&'a String> for Selector<'a> {
    fn from(name: &'a String) -> Self {
        name.as_str().into()
    }
}

impl From<String> for Selector<'_> {
    fn from(name: String) -> Self {
        Self::Name(name.into())
    }
}

impl From<(u32, u32)> for Selector<'_> {
    #[inline]
    fn from((set, binding): (u32, u32)) -> Self {
        Self::Number(set, binding)
    }
}

impl fmt::Display for Selector<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "named `{}`", Printable(name)),
            Self::Number(set, binding) => write!(f, "at set {set}, binding {binding}"),
        }
    }
}
