//! The outcome of a rewrite.

use std::borrow::Cow;
use std::fmt;

use crate::Change;

/// The result of a rewrite: the module's words, and the list of changes that were made.
///
/// With no changes it borrows the input. Otherwise its words are in the host's byte order.
///
/// # Examples
///
/// ```
/// use ashpipe_rewrite::{Pass, rewrite};
/// # fn f(words: &[u32]) -> Result<(), ashpipe_rewrite::RewriteError> {
///
/// let rewritten = rewrite(words, 0, &[Pass::Flat, Pass::PruneInterface])?;
/// for change in rewritten.changes() {
///     println!("{change}");
/// }
/// let code: Vec<u32> = rewritten.into_words().into_owned();
/// # Ok(()) }
/// ```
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

    /// Returns the words of the rewritten module.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Converts the result to the module's words, which are borrowed from the input if nothing
    /// changed.
    pub fn into_words(self) -> Cow<'a, [u32]> {
        self.words
    }

    /// Returns the changes in the order in which they were made. The list is empty exactly when the
    /// module is the input.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

impl fmt::Debug for Rewritten<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewritten").field("changes", &self.changes).finish_non_exhaustive()
    }
}
