//! Reads the Make rules in which compilers list what a source included.
//!
//! glslang and slangc escape a space, `#`, `:`, `[`, `]` and `\` with a backslash, and double `$`.
//! glslc escapes nothing, so that only the files on disk can tell `a b` from `a` and `b`.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most words that are tried together as one path.
const MAX_WORDS: usize = 32;

/// The files after the colon of each rule. `exists` settles what the text leaves open.
pub(super) fn prerequisites(
    text: &[u8],
    exists: &dyn Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, String> {
    // These are bytes and not a string, as a path need not be UTF-8.
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    if text.contains(&0) {
        return Err("it is binary or UTF-16, and must be UTF-8".into());
    }
    let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut files = Vec::new();
    // Whether the rule that goes on from the last line is past its colon.
    let mut has_colon = false;
    for (index, line) in text.split(|&byte| byte == line_end).enumerate() {
        let line = line.trim_ascii();
        let is_continued = line.ends_with(b"\\");
        let mut line = line.strip_suffix(b"\\").unwrap_or(line);
        if !has_colon {
            if line.is_empty() || line.starts_with(b"#") {
                continue;
            }
            match colon(line) {
                Some(position) => line = &line[position + 1..],
                None if is_continued => continue,
                None => return Err(format!("line {} is not `target: files`", index + 1)),
            }
        }
        add_paths(line, exists, &mut files);
        has_colon = is_continued;
    }
    Ok(files)
}

/// The position of the colon that ends the targets.
fn colon(line: &[u8]) -> Option<usize> {
    let mut unspaced = None;
    for (position, &byte) in line.iter().enumerate() {
        if byte != b':' || line[..position].ends_with(b"\\") {
            continue;
        }
        match line.get(position + 1) {
            None | Some(b' ' | b'\t') => return Some(position),
            // That of a drive, as in `C:\`.
            Some(b'\\' | b'/') if position == 1 => {}
            Some(_) => unspaced = unspaced.or(Some(position)),
        }
    }
    unspaced
}

fn add_paths(line: &[u8], exists: &dyn Fn(&Path) -> bool, files: &mut Vec<PathBuf>) {
    let words = words(line);
    let mut rest = &words[..];
    while let Some(first) = rest.first() {
        let mut path = path_of(&unescape(&line[first.clone()]));
        let mut taken = 1;
        // The longest wins, as `a b` may lie beside `a`.
        for (index, last) in rest.iter().enumerate().take(MAX_WORDS).rev() {
            let literal = path_of(&line[first.start..last.end]);
            if exists(&literal) {
                path = literal;
                taken = index + 1;
                break;
            }
        }
        files.push(path);
        rest = &rest[taken..];
    }
}

/// Splits at the spaces that are not escaped.
fn words(line: &[u8]) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    let mut position = 0;
    while position < line.len() {
        let start = position;
        while position < line.len() && !line[position].is_ascii_whitespace() {
            position += if line[position] == b'\\' { 2 } else { 1 };
        }
        if position > start {
            words.push(start..position.min(line.len()));
        }
        position += 1;
    }
    words
}

/// Any other backslash separates the folders of a Windows path.
fn unescape(mut word: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    loop {
        word = match word {
            [b'\\', byte @ (b' ' | b'#' | b':' | b'[' | b']' | b'\\'), rest @ ..]
            | [b'$', byte @ b'$', rest @ ..]
            | [byte, rest @ ..] => {
                plain.push(*byte);
                rest
            }
            [] => return plain,
        };
    }
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that `text` lists `files`, when they and `others` exist.
    #[track_caller]
    fn assert_lists_among(text: &str, files: &[&str], others: &[&str]) {
        let exists = |path: &Path| files.iter().chain(others).any(|own| path.as_os_str() == *own);
        let found = prerequisites(text.as_bytes(), &exists).unwrap();
        let found: Vec<_> = found.iter().map(|path| path.to_str().unwrap()).collect();
        assert_eq!(found, files);
    }

    #[track_caller]
    fn assert_lists(text: &str, files: &[&str]) {
        assert_lists_among(text, files, &[]);
    }

    const ODD: [&str; 3] = ["/my dir/s 1.comp", "../up.glsl", "/my dir/a #$b[1]:.glsl"];

    #[test]
    fn glslang_and_slangc_escape() {
        let text = r"/t/o.spv: /my\ dir/s\ 1.comp ../up.glsl /my\ dir/a\ \#$$b\[1\]\:.glsl";
        assert_lists(text, &ODD);
        // What is escaped needs no help from the disk.
        assert_eq!(prerequisites(text.as_bytes(), &|_| false).unwrap(), ODD.map(PathBuf::from));
    }

    #[test]
    fn glslc_escapes_nothing() {
        let text = "/t t/o.spv: /my dir/s 1.comp ../up.glsl /my dir/a #$b[1]:.glsl\n";
        assert_lists_among(text, &ODD, &["/my", "/my dir/s"]);
        assert_lists("o: two  spaces $$.h", &["two  spaces", "$$.h"]);
    }

    #[test]
    fn windows_paths_may_be_escaped_or_not() {
        let files = [r"C:\my dir\s.comp", r"\\host\share\#a.h", "D:/b.h"];
        assert_lists(r"C:\t\o.spv: C:\my dir\s.comp \\host\share\#a.h D:/b.h", &files);
        assert_lists(r"C\:\\o.spv: C\:\\my\ dir\\s.comp \\\\host\\share\\\#a.h D\:/b.h", &files);
        assert_lists(r"C:\o.spv:C:\my\ dir\s.comp", &files[..1]);
    }

    #[test]
    fn rules_go_on_over_lines() {
        let text =
            "\u{feff}# made\no.spv \\\n p.spv : s.hlsl \\\n my inc/a.h\\\n\tb.h\n\nb.h:\nq: c.h";
        let files = ["s.hlsl", "my inc/a.h", "b.h", "c.h"];
        assert_lists(text, &files);
        assert_lists(&text.replace('\n', "\r\n"), &files);
        assert_lists(&text.replace('\n', "\r"), &files);
        assert_lists("", &[]);
    }

    #[test]
    fn other_text_is_refused() {
        assert!(prerequisites(b"o: a\nb c\n", &|_| true).unwrap_err().contains("line 2"));
        assert!(prerequisites(b"o\0:\0 \0a\0", &|_| true).unwrap_err().contains("UTF-16"));
    }

    #[test]
    fn no_short_text_panics() {
        let alphabet = b"a\\ :$#\n\xFF";
        for number in 0..alphabet.len().pow(5) {
            let text = [0, 3, 6, 9, 12].map(|shift| alphabet[(number >> shift) % 8]);
            let _ = prerequisites(&text, &|_| false);
        }
    }
}
