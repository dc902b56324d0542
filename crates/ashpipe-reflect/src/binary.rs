//! The physical layout of a module: bytes to words, and words to instructions.

use std::borrow::Cow;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::identify::identify;
use crate::limits::{MAX_ID_BOUND, MAX_MODULE_BYTES};
use crate::{ParseError, ParseErrorKind as Kind};

/// The number of words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// The words of a module stored with any alignment and in either byte order. Aligned input in this
/// machine's order is borrowed.
pub fn words(bytes: &[u8]) -> Result<Cow<'_, [u32]>, ParseError> {
    if bytes.len() > MAX_MODULE_BYTES {
        return Err(ParseError::whole(Kind::TooLarge(bytes.len())));
    }
    let swapped = match bytes.first_chunk().copied().map(u32::from_ne_bytes) {
        Some(MAGIC_NUMBER) => false,
        Some(word) if word.swap_bytes() == MAGIC_NUMBER => true,
        _ => return Err(ParseError::whole(identify(bytes))),
    };
    if !bytes.len().is_multiple_of(4) {
        return Err(ParseError::at(bytes.len() / 4, Kind::Truncated("inside a word")));
    }
    let mut words = bytemuck::try_cast_slice(bytes)
        .map_or_else(|_| Cow::Owned(bytemuck::pod_collect_to_vec(bytes)), Cow::Borrowed);
    if swapped {
        words.to_mut().iter_mut().for_each(|word: &mut u32| *word = word.swap_bytes());
    }
    Ok(words)
}

/// The header's version and id bound.
pub(crate) fn header(words: &[u32]) -> Result<((u8, u8), u32), ParseError> {
    let Some(&[_, version, _, bound, _]) = words.first_chunk() else {
        return Err(ParseError::at(words.len(), Kind::Truncated("inside its header")));
    };
    if bound > MAX_ID_BOUND {
        return Err(ParseError::at(3, Kind::BoundTooLarge(bound)));
    }
    Ok((((version >> 16) as u8, (version >> 8) as u8), bound))
}

/// One instruction, known to our grammar or not.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    operands: &'a [u32],
    offset: u32,
    /// The first word: the length, then the opcode.
    head: u32,
}

impl<'a> Instruction<'a> {
    /// Reads the instruction that starts at `offset`, which must be inside `words`.
    #[inline(always)]
    pub(crate) fn read(words: &'a [u32], offset: usize) -> Result<Self, ParseError> {
        let (first, rest) = (words[offset], &words[offset + 1..]);
        // A length of zero wraps around, and so fails the same test.
        match rest.get(..((first >> 16) as usize).wrapping_sub(1)) {
            Some(operands) => Ok(Self { operands, offset: offset as u32, head: first }),
            None => Err(bad_length(offset, first >> 16)),
        }
    }

    /// Where the instruction starts, in words from the start of the module.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset as usize
    }

    /// Where the next instruction starts.
    #[inline]
    pub fn end(&self) -> usize {
        self.offset() + 1 + self.operands.len()
    }

    /// The opcode's number.
    #[inline]
    pub fn opcode(&self) -> u16 {
        self.head as u16
    }

    /// All words after the first.
    #[inline]
    pub fn operands(&self) -> &'a [u32] {
        self.operands
    }

    /// The first `N` operands, and the rest. They are borrowed because an array inside a `Result`
    /// is copied through the stack in pieces, which stalls the processor.
    #[inline(always)]
    pub(crate) fn split<const N: usize>(self) -> Result<(&'a [u32; N], &'a [u32]), ParseError> {
        let operands = self.operands.split_first_chunk();
        operands.ok_or_else(|| missing_operand(self.offset(), self.opcode()))
    }

    /// The first `N` operands.
    #[inline(always)]
    pub(crate) fn first<const N: usize>(self) -> Result<&'a [u32; N], ParseError> {
        Ok(self.split()?.0)
    }

    #[inline(always)]
    pub(crate) fn error(self, kind: Kind) -> ParseError {
        ParseError::at(self.offset(), kind)
    }

    #[inline(always)]
    pub(crate) fn malformed(self, how: &'static str) -> ParseError {
        self.error(Kind::Malformed(how))
    }
}

#[cold]
fn bad_length(offset: usize, length: u32) -> ParseError {
    let truncated = Kind::Truncated("inside this instruction");
    ParseError::at(offset, if length == 0 { Kind::ZeroLength } else { truncated })
}

#[cold]
fn missing_operand(offset: usize, opcode: u16) -> ParseError {
    let name = INSTRUCTION_TABLE.lookup_opcode(opcode.into()).map_or("", |known| known.opname);
    ParseError::at(offset, Kind::MissingOperand(format!("Op{name}")))
}

/// The instructions after the header. The iterator ends after its first error.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Result<Instruction<'_>, ParseError>> {
    let mut offset = HEADER_WORDS;
    std::iter::from_fn(move || {
        let next = (offset < words.len()).then(|| Instruction::read(words, offset))?;
        offset = next.as_ref().map_or(words.len(), Instruction::end);
        Some(next)
    })
}

/// rspirv's grammar, indexed by opcode: its own lookup is a linear search.
pub(crate) struct Grammar {
    ops: Vec<Option<Op>>,
    operands: Vec<&'static [LogicalOperand]>,
}

impl Grammar {
    pub(crate) fn get() -> &'static Self {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
            let count = INSTRUCTION_TABLE.iter().map(|i| i.opcode as usize + 1).max().unwrap_or(0);
            let mut grammar = Grammar { ops: vec![None; count], operands: vec![&[]; count] };
            for known in INSTRUCTION_TABLE.iter() {
                grammar.ops[known.opcode as usize] = Some(known.opcode);
                grammar.operands[known.opcode as usize] = known.operands;
            }
            grammar
        });
        &GRAMMAR
    }

    #[inline]
    pub(crate) fn op(&self, opcode: u16) -> Option<Op> {
        self.ops.get(usize::from(opcode)).copied().flatten()
    }

    pub(crate) fn operands(&self, op: Op) -> &'static [LogicalOperand] {
        self.operands[op as usize]
    }
}
