//! The source text that a module embeds, by file and line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// Generated source can be one line of many megabytes.
const MAX_LINE_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Lines {
    /// All the embedded texts, back to back.
    text: String,
    /// Where each line starts in `text`.
    starts: Vec<u32>,
    /// For each file, runs of `starts` by the number of their first line.
    runs: BTreeMap<Arc<str>, BTreeMap<u32, Range<usize>>>,
}

impl Lines {
    /// Adds the text of `file`. Its lines are numbered as its `#line` directives say: glslang puts
    /// comments before the first line, and DXC may embed the preprocessed text of several files.
    pub(super) fn add(&mut self, file: Arc<str>, text: &str) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut file = file;
        let mut runs = Vec::new();
        let mut first_number = 1;
        let mut first_line = self.starts.len();
        let mut is_in_comment = false;
        for line in text.lines() {
            let directive = if is_in_comment { None } else { Directive::parse(line) };
            is_in_comment = ends_in_comment(line, is_in_comment);
            let Some(directive) = directive else {
                self.starts.push(self.text.len() as u32);
                self.text.push_str(line);
                continue;
            };
            runs.push((first_number, first_line..self.starts.len()));
            first_number = directive.line;
            first_line = self.starts.len();
            if let Some(name) = directive.file {
                self.add_runs(std::mem::replace(&mut file, name.into()), &mut runs);
            }
        }
        runs.push((first_number, first_line..self.starts.len()));
        self.add_runs(file, &mut runs);
    }

    fn add_runs(&mut self, file: Arc<str>, runs: &mut Vec<(u32, Range<usize>)>) {
        let known = self.runs.entry(file).or_default();
        for (first_number, lines) in runs.drain(..) {
            if !lines.is_empty() {
                known.insert(first_number, lines);
            }
        }
    }

    pub(super) fn get(&self, file: &str, number: u32) -> Option<&str> {
        let (first_number, run) = self.runs.get(file)?.range(..=number).next_back()?;
        let line = run.clone().nth((number - first_number) as usize)?;
        let start = self.starts[line] as usize;
        let next = match self.starts.get(line + 1) {
            Some(&next) => next as usize,
            None => self.text.len(),
        };
        let mut end = next.min(start + MAX_LINE_BYTES);
        while !self.text.is_char_boundary(end) {
            end -= 1;
        }
        Some(&self.text[start..end])
    }
}

/// Whether a block comment is open at the end of `line`.
fn ends_in_comment(line: &str, starts_in_comment: bool) -> bool {
    let mut is_open = starts_in_comment;
    let mut rest = line.as_bytes();
    while !rest.is_empty() {
        rest = match (is_open, rest) {
            (false, [b'/', b'/', ..]) => return false,
            (false, [b'/', b'*', after @ ..]) | (true, [b'*', b'/', after @ ..]) => {
                is_open = !is_open;
                after
            }
            _ => &rest[1..],
        };
    }
    is_open
}

/// `#line 12` or `#line 12 "file"`, which names the line after it.
struct Directive {
    line: u32,
    file: Option<String>,
}

impl Directive {
    fn parse(line: &str) -> Option<Self> {
        let after_hash = line.trim_start().strip_prefix('#')?;
        let operands = after_hash.trim_start().strip_prefix("line")?.trim_start();
        let digits = operands.find(|c: char| !c.is_ascii_digit()).unwrap_or(operands.len());
        let line = operands[..digits].parse().ok()?;
        let mut file = None;
        if let Some(quoted) = operands[digits..].trim_start().strip_prefix('"')
            && let Some((name, _)) = quoted.split_once('"')
        {
            file = Some(name.replace(r"\\", r"\"));
        }
        Some(Self { line, file })
    }
}

/// Where `name` stands in `line` as a whole word. The last such place is the likeliest: a qualifier
/// or a type of the same name comes first.
pub(super) fn find_word(line: &str, name: &str) -> Option<Range<usize>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let code = line.split("//").next().unwrap_or(line);
    if name.is_empty() || name.len() > code.len() {
        return None;
    }
    for (start, _) in code.rmatch_indices(name) {
        let end = start + name.len();
        if !code[..start].ends_with(is_word) && !code[end..].starts_with(is_word) {
            return Some(start..end);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Lines {
        let mut lines = Lines::default();
        lines.add("a".into(), text);
        lines
    }

    #[test]
    fn lines_are_numbered_as_the_directives_say() {
        let lines = lines("// flags\n#line 1\none\ntwo\n  #  line 100 // far\nhundred\n");
        assert_eq!(lines.get("a", 1), Some("one"));
        assert_eq!(lines.get("a", 2), Some("two"));
        assert_eq!(lines.get("a", 100), Some("hundred"));
        for absent in [0, 3, 99, 101, u32::MAX] {
            assert_eq!(lines.get("a", absent), None);
        }
    }

    #[test]
    fn a_directive_in_a_comment_is_text() {
        let lines = lines("/* old:\n#line 50\n*/ // /*\n#line 9\nnine");
        assert_eq!(lines.get("a", 2), Some("#line 50"));
        assert_eq!(lines.get("a", 9), Some("nine"));
    }

    #[test]
    fn preprocessed_text_holds_several_files() {
        let lines = lines("#line 1 \"a\"\none\n#line 7 \"C:\\\\b\"\nseven\n#line 3 \"a\"\nthree");
        assert_eq!(lines.get("a", 1), Some("one"));
        assert_eq!(lines.get(r"C:\b", 7), Some("seven"));
        assert_eq!(lines.get("a", 3), Some("three"));
    }

    #[test]
    fn windows_text_reads_the_same() {
        let lines = lines("\u{feff}one\r\n\r\n#line 9\r\nnine\r\n");
        assert_eq!(lines.get("a", 1), Some("one"));
        assert_eq!(lines.get("a", 2), Some(""));
        assert_eq!(lines.get("a", 9), Some("nine"));
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        let lines = lines(&format!("x{}", "é".repeat(MAX_LINE_BYTES)));
        assert_eq!(lines.get("a", 1).map(str::len), Some(MAX_LINE_BYTES - 1));
    }

    #[test]
    fn a_name_is_found_only_as_a_word_of_code() {
        assert_eq!(find_word("in vec2 uv, uv2; // uv", "uv"), Some(8..10));
        assert_eq!(find_word("layout(location = 0) in vec3 location;", "location"), Some(29..37));
        assert_eq!(find_word("in vec2 my_uv;", "uv"), None);
    }
}
