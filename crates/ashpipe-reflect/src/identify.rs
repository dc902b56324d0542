//! Telling what input is, when it is not binary SPIR-V.

use rspirv::spirv::MAGIC_NUMBER;

use crate::ParseErrorKind as Kind;

/// DXC puts a whole disassembly in front of its array.
const EXAMINED_BYTES: usize = 1 << 20;

/// Input counts as text if this many bytes at its start have no control characters.
const TEXT_SAMPLE_BYTES: usize = 256;

const UTF16_BYTE_ORDER_MARK: &[u8] = b"\xff\xfe";

/// The magic number in a dump: by bytes, by words, and by `hexdump`'s half words.
const DUMPED_MAGIC: [&str; 3] = ["03022307", "07230203", "02030723"];

/// Why `bytes`, which do not start with the magic number, are refused.
#[cold]
pub(crate) fn identify(bytes: &[u8]) -> Kind {
    if bytes.is_empty() {
        return Kind::Empty;
    }
    // PowerShell redirects a tool's output as UTF-16, in which ASCII has a zero after each byte.
    let is_wide = bytes.starts_with(UTF16_BYTE_ORDER_MARK);
    let bytes = bytes.iter().take(EXAMINED_BYTES).filter(|&&byte| byte != 0 || !is_wide);
    let mut sample = bytes.clone().take(TEXT_SAMPLE_BYTES);
    if !sample.all(|&byte| byte >= b' ' || byte.is_ascii_whitespace()) {
        return Kind::NotSpirv;
    }
    let text: String = bytes.filter(|byte| byte.is_ascii()).map(|&byte| char::from(byte)).collect();

    if is_dump(&text) {
        Kind::HexText
    } else if is_assembly(&text) {
        Kind::Assembly
    } else if text.split(['{', '[']).skip(1).any(lists_magic) {
        Kind::CArray
    } else if lists_magic(&text) {
        Kind::HexText
    } else {
        Kind::Text
    }
}

/// The lines that hold more than white space or a comment.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| line.starts_with([';', '*', '/']);
    text.lines().map(str::trim).filter(move |line| !line.is_empty() && !is_comment(line))
}

fn is_assembly(text: &str) -> bool {
    // Every module starts with its capabilities.
    code_lines(text).next().is_some_and(|line| line.starts_with("OpCapability"))
}

/// Whether `text` starts with the magic number in bare hex digits, perhaps after a column of offsets.
fn is_dump(text: &str) -> bool {
    // Five groups are enough for an offset and four single bytes.
    let groups: Vec<_> = text.split_whitespace().take(5).collect();
    for skipped in [0, 1] {
        let digits = groups.get(skipped..).unwrap_or_default().concat();
        if DUMPED_MAGIC.iter().any(|magic| digits.starts_with(magic)) {
            return true;
        }
    }
    false
}

/// Whether `text` starts with a list of numbers: the magic number, whole or as bytes, and more.
fn lists_magic(text: &str) -> bool {
    let items = code_lines(text).flat_map(|line| line.split([',', ' ', '\t', '}', ']']));
    let numbers: Vec<_> = items.filter(|item| !item.is_empty()).take(5).map_while(number).collect();
    // Asking for five numbers rules out source code that only mentions the magic number.
    match numbers[..] {
        [0x03, 0x02, 0x23, 0x07, _] | [0x07, 0x23, 0x02, 0x03, _] => true,
        [first, _, _, _, _] => first == MAGIC_NUMBER || first == MAGIC_NUMBER.swap_bytes(),
        _ => false,
    }
}

/// The value of an integer literal as C writes it.
fn number(literal: &str) -> Option<u32> {
    let literal = literal.to_ascii_lowercase();
    let digits = literal.trim_end_matches(['u', 'l']);
    match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}
