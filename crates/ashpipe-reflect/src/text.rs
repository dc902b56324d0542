//! Showing names that come from a shader, and so may hold anything.

use std::fmt::{self, Write};

/// Displays text with control and invisible characters escaped, so that it cannot steer a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\'' | '"' | '\\' => f.write_char(c),
            _ => write!(f, "{}", c.escape_debug()),
        })
    }
}

/// Writes `` `name` ``, or `%id` as a disassembler would for something nameless.
pub(crate) fn label(name: Option<&str>, id: u32) -> String {
    name.map_or_else(|| format!("%{id}"), |name| format!("`{}`", Printable(name)))
}

/// The candidate that `wanted` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody types names this long.
    const LONGEST: usize = 128;
    if wanted.len() > LONGEST {
        return None;
    }
    let wanted = wanted.to_lowercase();
    candidates
        .into_iter()
        .filter(|name| name.len() <= LONGEST)
        .map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= wanted.len().div_ceil(3))
        .min()
        .map(|(_, name)| name)
}

/// Displays ``; did you mean `name`?``, or nothing.
#[derive(Clone, Copy, Debug)]
pub struct Suggestion<'a>(pub Option<&'a str>);

impl fmt::Display for Suggestion<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |name| write!(f, "; did you mean `{}`?", Printable(name)))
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
