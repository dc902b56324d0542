//! A place in a shader's source, as errors and warnings carry it.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::text::Printable;

/// A message lists no more than this many positions.
const MOST_DISPLAYED: usize = 16;

/// The line of a shader's source that a variable, member, constant or entry point comes from.
///
/// All of it is read from the module's debug information, and no file is opened. The file's name
/// and the line's text may therefore hold any characters. Displays as `FILE:LINE`, escaped.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_reflect::Module;
///
/// // Compiled with `glslang -V -gVS`.
/// let module = Module::from_bytes(&std::fs::read("sky.frag.spv")?)?;
/// for resource in module.resources() {
///     if let Some(position) = resource.position() {
///         println!("{position}: {}", position.label());
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub(super) file: Arc<str>,
    pub(super) line: u32,
    pub(super) kind: PositionKind,
    /// What it is the position of, ready for display.
    pub(super) subject: String,
    pub(super) text: Option<String>,
    pub(super) span: Option<Range<usize>>,
}

/// How closely a [`SourcePosition`] points at its item. The best that the module tells is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PositionKind {
    /// The line declares the item.
    Declaration,
    /// The line is the first in the module that uses the item.
    FirstUse,
    /// The line starts the entry point that has the item as an input or output.
    EntryPoint,
}

impl SourcePosition {
    /// Returns the file as the debug information names it. It is not escaped.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Returns the number of the line, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Returns whether the line is a declaration, a first use or the start of an entry point.
    pub fn kind(&self) -> PositionKind {
        self.kind
    }

    /// Returns the text of the line, if the module embeds its source. It is not escaped, and is cut
    /// off after 1,024 bytes.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Returns the bytes of the [`text`](Self::text) that spell the item's name, if any do.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// Returns what to say beside the line, such as `` `uv` is declared here``. It is escaped.
    pub fn label(&self) -> String {
        let subject = &self.subject;
        match self.kind {
            PositionKind::Declaration => format!("{subject} is declared here"),
            PositionKind::FirstUse => format!("{subject} is first used here"),
            PositionKind::EntryPoint => format!("{subject} belongs to this entry point"),
        }
    }
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(&self.file), self.line)
    }
}

/// The [`SourcePosition`]s of an error or a warning, as a slice. It is empty if the shaders have no
/// debug information.
///
/// Displays as the lines that follow a message: for each position a line break, and then
/// `FILE:LINE` with its label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(clippy::box_collection, reason = "one word keeps the `Result`s that hold it small")]
pub struct SourcePositions(Option<Box<Vec<SourcePosition>>>);

impl SourcePositions {
    /// Adds `position`, if there is one.
    #[doc(hidden)]
    pub fn add(&mut self, position: Option<SourcePosition>) {
        let Some(position) = position else { return };
        let list = self.0.get_or_insert_default();
        // Faults that follow one another often share a side. Looking further back would be quadratic.
        if !list.iter().rev().take(MOST_DISPLAYED).any(|known| *known == position) {
            list.push(position);
        }
    }

    /// Adds all of `positions`.
    #[doc(hidden)]
    pub fn add_all(&mut self, positions: &[SourcePosition]) {
        for position in positions {
            self.add(Some(position.clone()));
        }
    }

    /// Keeps those of `positions` that there are.
    #[doc(hidden)]
    pub fn of(positions: impl IntoIterator<Item = Option<SourcePosition>>) -> Self {
        let mut all = Self::default();
        for position in positions {
            all.add(position);
        }
        all
    }
}

impl Deref for SourcePositions {
    type Target = [SourcePosition];

    fn deref(&self) -> &[SourcePosition] {
        match &self.0 {
            Some(list) => list,
            None => &[],
        }
    }
}

impl fmt::Display for SourcePositions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for position in self.iter().take(MOST_DISPLAYED) {
            write!(f, "\n  {position}: {}", position.label())?;
        }
        Ok(())
    }
}
