//! The outcome of a rewrite.

use std::borrow::Cow;
use std::fmt;

use crate::Change;

/// A module after rewriting, and what was done to it.
///
/// With no changes it borrows the input. Otherwise its words are in this machine's byte order.
#[derive(Clone)]
pub struct Rewritten<'a> {
    pub(crate) words: Cow<'a, [u32]>,
    pub(crate) changes: Vec<Change>,
}

impl<'a> Rewritten<'a> {
    pub(crate) fn unchanged(words: &'a [u32]) -> Self {
        Self { words: Cow::Borrowed(words), changes: Vec::new() }
    }

    /// The words of `next`, which was made from these, with the changes of both.
    pub(crate) fn followed_by(mut self, next: Self) -> Self {
        self.changes.extend(next.changes);
        Self { words: next.words, changes: self.changes }
    }

    /// The module.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module, borrowed if nothing changed.
    pub fn into_words(self) -> Cow<'a, [u32]> {
        self.words
    }

    /// What changed, in order. It is empty exactly when the module is the input.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

impl fmt::Debug for Rewritten<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewritten").field("changes", &self.changes).finish_non_exhaustive()
    }
}
