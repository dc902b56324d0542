//! Telling what input is, when it is not binary SPIR-V.

use rspirv::spirv::MAGIC_NUMBER;

use crate::ParseErrorKind as Kind;

/// DXC puts a whole disassembly in front of its array.
const EXAMINED_BYTES: usize = 1 << 20;

/// The magic number in a dump: by bytes, by words, and by `hexdump`'s half words.
const DUMPED_MAGIC: [&str; 3] = ["03022307", "07230203", "02030723"];

/// Why `bytes`, which do not start with the magic number, are refused.
#[cold]
pub(crate) fn identify(bytes: &[u8]) -> Kind {
    if bytes.is_empty() {
        return Kind::Empty;
    }
    // PowerShell redirects a tool's output as UTF-16, in which ASCII has a zero after each byte.
    let is_wide = bytes.starts_with(b"\xff\xfe");
    let bytes = bytes.iter().take(EXAMINED_BYTES).filter(|&&byte| byte != 0 || !is_wide);
    if !bytes.clone().take(256).all(|&byte| byte >= b' ' || byte.is_ascii_whitespace()) {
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
    code_lines(text).next().is_some_and(|line| line.starts_with("OpCapability"))
}

/// Whether `text` starts with the magic number in bare hex digits, perhaps after a column of offsets.
fn is_dump(text: &str) -> bool {
    let groups: Vec<_> = text.split_whitespace().take(5).collect();
    [0, 1].into_iter().any(|skipped| {
        let digits = groups.get(skipped..).unwrap_or_default().concat();
        DUMPED_MAGIC.iter().any(|magic| digits.starts_with(magic))
    })
}

/// Whether `text` starts with a list of numbers: the magic number, whole or as bytes, and more.
fn lists_magic(text: &str) -> bool {
    let items = code_lines(text).flat_map(|line| line.split([',', ' ', '\t', '}', ']']));
    let numbers: Vec<_> = items.filter(|item| !item.is_empty()).take(5).map_while(number).collect();
    match numbers[..] {
        [0x03, 0x02, 0x23, 0x07, _] | [0x07, 0x23, 0x02, 0x03, _] => true,
        [first, _, _, _, _] => first == MAGIC_NUMBER || first == MAGIC_NUMBER.swap_bytes(),
        _ => false,
    }
}

fn number(literal: &str) -> Option<u32> {
    let literal = literal.to_ascii_lowercase();
    let digits = literal.trim_end_matches(['u', 'l']);
    match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}
