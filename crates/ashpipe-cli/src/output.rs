//! Writing to standard output, and laying out tables.

use std::fmt::{self, Display};
use std::io::{ErrorKind, Write};

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Count, Scalar};
use comfy_table::presets;

use crate::failure::{Failure, Result};

/// The spaces before each column of a table.
const COLUMN_GAP: u16 = 2;

/// Every row is padded to the widest cell, so one huge name would multiply the output. A longer
/// cell goes on in the next line.
const MAX_CELL_CHARS: usize = 160;

/// Prints `text` and a line break. A reader that has gone away, as `head` does, is no failure.
pub(crate) fn print(text: impl Display) -> Result {
    // `println!` would panic if the write fails.
    match std::io::stdout().write_all(format!("{text}\n").as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format_args!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints JSON on one line. JSON allows raw characters that steer a terminal, so they are escaped.
pub(crate) fn print_json(value: &serde_json::Value) -> Result {
    let mut text = String::new();
    for letter in value.to_string().chars() {
        // Outside its strings, the text has only graphic ASCII.
        if letter.is_ascii_graphic() || letter.escape_debug().len() == 1 {
            text.push(letter);
            continue;
        }
        for unit in letter.encode_utf16(&mut [0; 2]) {
            text.push_str(&format!("\\u{unit:04x}"));
        }
    }
    print(text)
}

pub(crate) fn scalar_json(value: Scalar) -> serde_json::Value {
    match serde_json::from_str(&value.to_string()) {
        Ok(number_or_bool) => number_or_bool,
        // JSON has no infinity or NaN, so those are strings.
        Err(_) => value.to_string().into(),
    }
}

/// The items, with commas between them.
pub(crate) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A cell for a value that may be absent.
pub(crate) fn optional(value: Option<impl Display>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "-".to_owned(),
    }
}

/// A cell for the number of descriptors in a binding.
pub(crate) fn count(count: Count) -> String {
    match count {
        Count::Fixed(count) => count.to_string(),
        Count::Runtime => "runtime".to_owned(),
    }
}

/// Indented, aligned columns. Displays with a blank line before it and no line break after it, or
/// as nothing if it has no rows. Cells are escaped, so they may hold names from a shader.
pub(crate) struct Table(comfy_table::Table);

impl Table {
    pub(crate) fn new<const N: usize>(
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let header = header.map(str::to_uppercase);
        Self::with_names(&header, rows.into_iter().map(Vec::from))
    }

    /// A table whose header is kept as it is, as it holds names.
    pub(crate) fn with_names(
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING);
        table.set_header(header.iter().map(|cell| printable_cell(cell.as_ref())));
        for row in rows {
            table.add_row(row.iter().map(|cell| printable_cell(cell)));
        }
        for column in table.column_iter_mut() {
            column.set_padding((COLUMN_GAP, 0));
        }
        Self(table)
    }
}

/// Escapes `cell`, and breaks it into lines if it is too long.
fn printable_cell(cell: &str) -> String {
    let letters: Vec<_> = Printable(cell).to_string().chars().collect();
    let lines: Vec<_> = letters.chunks(MAX_CELL_CHARS).map(String::from_iter).collect();
    lines.join("\n")
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "\n\n{}", self.0.trim_fmt()) }
    }
}

/// Like a [`Table`] of one column, whose lines stay whole however long they are.
pub(crate) fn lines(header: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::new();
    for item in items {
        text += &format!("\n  {}", Printable(&item.to_string()));
    }
    if text.is_empty() {
        return text;
    }
    format!("\n\n  {}{text}", header.to_uppercase())
}

/// Says something on standard error that does not stop the command.
pub(crate) fn note(text: impl Display) {
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{text}");
}
