//! Identifiers and doc comments from names that may hold anything.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

/// How many characters of a name are kept, since one name can recur in many places.
const LONGEST: usize = 64;

/// Hands out identifiers, no two alike. None starts with an underscore, which padding does.
#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    taken: HashSet<String>,
    /// How often each name was asked for, so that numbering does not start over every time.
    requests: HashMap<String, usize>,
}

impl Scope {
    /// A field's or module's identifier. `fallback` stands in if nothing is left of `name`.
    pub(super) fn value(&mut self, name: Option<&str>, fallback: &str) -> Ident {
        self.claim(ascii(name).to_snake_case(), fallback, "_")
    }

    /// A type's identifier.
    pub(super) fn ty(&mut self, name: Option<&str>, fallback: &str) -> Ident {
        self.claim(ascii(name).to_upper_camel_case(), fallback, "")
    }

    fn claim(&mut self, mut name: String, fallback: &str, separator: &str) -> Ident {
        // An identifier can neither be empty nor start with a digit.
        match name.chars().next() {
            None => name = fallback.to_owned(),
            Some('0'..='9') => name = format!("{fallback}{separator}{name}"),
            Some(_) => {}
        }
        let requests = self.requests.entry(name.clone()).or_default();
        // A numbered name can clash in turn, with one that the shader itself numbered.
        loop {
            *requests += 1;
            let candidate = match *requests {
                1 if is_keyword(&name) => format!("{name}_"),
                1 => name.clone(),
                number => format!("{name}{separator}{number}"),
            };
            if self.taken.insert(candidate.clone()) {
                return Ident::new(&candidate, Span::call_site());
            }
        }
    }
}

fn is_keyword(name: &str) -> bool {
    // syn knows the keywords of every edition but the last.
    name == "gen" || syn::parse_str::<Ident>(name).is_err()
}

fn ascii(name: Option<&str>) -> String {
    let start: String = name.unwrap_or("").chars().take(LONGEST).collect();
    deunicode::deunicode_with_tofu(&start, "_")
}

/// `name` in backticks, with everything escaped that Markdown or rustc would act on.
pub(super) fn quoted(name: &str) -> String {
    let mut escaped = String::new();
    for c in name.chars().take(LONGEST) {
        match c {
            '`' | '*' => escaped.extend(c.escape_unicode()),
            _ => escaped.extend(c.escape_default()),
        }
    }
    format!("`{escaped}`")
}
