//! A list of at least one module, which holds two without allocating.

use crate::error::Result;

/// Unlike a `SmallVec`, it lets the borrows of a builder shrink, and end before the builder does.
#[derive(Clone, Debug)]
pub(crate) struct Modules<T> {
    first: T,
    second: Option<T>,
    rest: Vec<T>,
}

impl<T> Modules<T> {
    #[inline]
    pub(crate) fn new(first: T) -> Self {
        Self { first, second: None, rest: Vec::new() }
    }

    #[inline]
    pub(crate) fn push(&mut self, module: T) {
        match self.second {
            None => self.second = Some(module),
            Some(_) => self.rest.push(module),
        }
    }

    #[inline]
    pub(crate) fn last_mut(&mut self) -> &mut T {
        self.rest.last_mut().or(self.second.as_mut()).unwrap_or(&mut self.first)
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.first).chain(&self.second).chain(&self.rest)
    }

    pub(crate) fn try_map<U>(&self, mut map: impl FnMut(&T) -> Result<U>) -> Result<Modules<U>> {
        let mut mapped = Modules::new(map(&self.first)?);
        for module in self.iter().skip(1) {
            mapped.push(map(module)?);
        }
        Ok(mapped)
    }
}
