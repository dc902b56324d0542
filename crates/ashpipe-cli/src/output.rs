//! Writing to standard output, and laying out tables.

use std::fmt::{self, Display};
use std::io::{ErrorKind, Write};

use ashpipe_reflect::text::Printable;
use comfy_table::presets;

use crate::failure::{Failure, Result};

/// Prints `text` and a line break. A reader that has gone away, as `head` does, is no failure.
pub(crate) fn print(text: impl Display) -> Result {
    match std::io::stdout().write_all(format!("{text}\n").as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format_args!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// The items, with commas between them.
pub(crate) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A cell for a value that may be absent.
pub(crate) fn optional(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Indented, aligned columns. Displays with a blank line before it and no line break after it, or
/// as nothing if it has no rows. Cells are escaped, so they may hold names from a shader.
pub(crate) struct Table(comfy_table::Table);

impl Table {
    pub(crate) fn new<const N: usize>(
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING).set_header(header.map(str::to_uppercase));
        table.add_rows(rows.into_iter().map(|row| row.map(|cell| shorten(&cell))));
        table.column_iter_mut().for_each(|column| {
            column.set_padding((2, 0));
        });
        Self(table)
    }
}

/// Every row is padded to the longest cell, so one huge name would multiply the output.
fn shorten(cell: &str) -> String {
    const LONGEST: usize = 160;
    match cell.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", Printable(&cell[..end])),
        None => Printable(cell).to_string(),
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "\n\n{}", self.0.trim_fmt()) }
    }
}

/// Says something on standard error that does not stop the command.
pub(crate) fn note(text: impl Display) {
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
}
