//! Showing names that come from a shader, and so may hold anything.

use std::fmt::{self, Write};

/// Displays text with control and invisible characters escaped, so that it cannot steer a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in self.0.chars() {
            match c {
                // `escape_debug` would escape these too, though they are harmless.
                '\'' | '"' | '\\' => f.write_char(c)?,
                _ => write!(f, "{}", c.escape_debug())?,
            }
        }
        Ok(())
    }
}

/// Like [`Printable`], but keeps line breaks and tabs.
#[derive(Clone, Copy, Debug)]
pub struct PrintableLines<'a>(pub &'a str);

impl fmt::Display for PrintableLines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, line) in self.0.lines().enumerate() {
            if number > 0 {
                f.write_char('\n')?;
            }
            for (column, piece) in line.split('\t').enumerate() {
                if column > 0 {
                    f.write_char('\t')?;
                }
                Printable(piece).fmt(f)?;
            }
        }
        Ok(())
    }
}

/// Writes `` `name` ``, or `%id` as a disassembler would for something nameless.
pub(crate) fn label(name: Option<&str>, id: u32) -> String {
    match name {
        Some(name) => format!("`{}`", Printable(name)),
        None => format!("%{id}"),
    }
}

/// The candidate that `wanted` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody types names this long.
    const LONGEST: usize = 128;
    if wanted.len() > LONGEST {
        return None;
    }
    let wanted = wanted.to_lowercase();
    let tolerance = wanted.len().div_ceil(3);
    let mut best = None;
    for name in candidates {
        if name.len() > LONGEST {
            continue;
        }
        let distance = strsim::osa_distance(&wanted, &name.to_lowercase());
        // A tie goes to the name that sorts first, so the candidates' order does not matter.
        if distance <= tolerance && best.is_none_or(|best| (distance, name) < best) {
            best = Some((distance, name));
        }
    }
    best.map(|(_, name)| name)
}

/// Displays ``; did you mean `name`?``, or nothing.
#[derive(Clone, Copy, Debug)]
pub struct Suggestion<'a>(pub Option<&'a str>);

impl fmt::Display for Suggestion<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(name) => write!(f, "; did you mean `{}`?", Printable(name)),
            None => Ok(()),
        }
    }
}

/// Makes `Debug` the same as `Display`: for errors, as `main` and `unwrap` print them that way, and
/// for views, whose fields would tell a reader nothing.
#[doc(hidden)]
#[macro_export]
macro_rules! debug_as_display {
    ($($name:ty),*) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )*};
}
