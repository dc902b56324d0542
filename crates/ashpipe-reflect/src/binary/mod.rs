//! The physical layout of a module: bytes to words, and words to instructions.

mod operands;

use std::borrow::Cow;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};

pub use self::operands::{Positions, id_positions, string_length};
use crate::identify::identify;
use crate::limits::{MAX_ID_BOUND, MAX_MODULE_BYTES};
use crate::{ParseError, ParseErrorKind as Kind};

/// The number of words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// Where the header holds the id bound.
const BOUND_WORD: usize = 3;

/// Converts the bytes of a module, with any alignment and in either byte order, to words in the
/// host's order. Input that is aligned and already in that order is borrowed.
///
/// # Errors
///
/// Returns a [`ParseError`] if `bytes` are longer than [`MAX_MODULE_BYTES`], do not start with
/// SPIR-V's magic number, or are not a whole number of words. For text, its
/// [kind](ParseError::kind) says what the input seems to be instead.
pub fn words(bytes: &[u8]) -> Result<Cow<'_, [u32]>, ParseError> {
    if bytes.len() > MAX_MODULE_BYTES {
        return Err(ParseError::whole(Kind::TooLarge(bytes.len())));
    }
    // The magic number is the only sign of a module's byte order.
    let swapped = match bytes.first_chunk().copied().map(u32::from_ne_bytes) {
        Some(MAGIC_NUMBER) => false,
        Some(word) if word.swap_bytes() == MAGIC_NUMBER => true,
        _ => return Err(ParseError::whole(identify(bytes))),
    };
    if !bytes.len().is_multiple_of(4) {
        return Err(ParseError::at(bytes.len() / 4, Kind::Truncated("inside a word")));
    }
    let mut words: Cow<[u32]> = match bytemuck::try_cast_slice(bytes) {
        Ok(aligned) => Cow::Borrowed(aligned),
        Err(_) => Cow::Owned(bytemuck::pod_collect_to_vec(bytes)),
    };
    if swapped {
        for word in words.to_mut() {
            *word = word.swap_bytes();
        }
    }
    Ok(words)
}

pub(crate) struct Header {
    /// Major and minor.
    pub(crate) version: (u8, u8),
    /// The number of the tool that wrote it.
    pub(crate) generator: u16,
    /// Every id in the module is below this.
    pub(crate) bound: u32,
}

pub(crate) fn header(words: &[u32]) -> Result<Header, ParseError> {
    let Some(&[_magic, version, generator, bound, _schema]) = words.first_chunk() else {
        return Err(ParseError::at(words.len(), Kind::Truncated("inside its header")));
    };
    if bound > MAX_ID_BOUND {
        return Err(ParseError::at(BOUND_WORD, Kind::BoundTooLarge(bound)));
    }
    let [_, major, minor, _] = version.to_be_bytes();
    Ok(Header { version: (major, minor), generator: (generator >> 16) as u16, bound })
}

/// One instruction of a module, whether or not ashpipe knows its opcode. Get them from
/// [`instructions`].
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::binary;
///
/// // A header, and then `OpCapability Shader`.
/// let words = [0x0723_0203, 0x0001_0000, 0, 1, 0, 2 << 16 | 17, 1];
/// let first = binary::instructions(&words).next().unwrap()?;
/// assert_eq!((first.opcode(), first.operands()), (17, &[1][..]));
/// # Ok::<(), ashpipe_reflect::ParseError>(())
/// ```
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
        let head = words[offset];
        let length = head >> 16;
        let rest = &words[offset + 1..];
        // The length counts the first word too. Zero wraps around, and so fails the same test.
        match rest.get(..(length as usize).wrapping_sub(1)) {
            Some(operands) => Ok(Self { operands, offset: offset as u32, head }),
            None => Err(bad_length(offset, length)),
        }
    }

    /// Returns the offset of the instruction, in words from the start of the module.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset as usize
    }

    /// Returns the offset of the next instruction, in words from the start of the module.
    #[inline]
    pub fn end(&self) -> usize {
        self.offset() + 1 + self.operands.len()
    }

    /// Returns the number of the instruction's opcode.
    #[inline]
    pub fn opcode(&self) -> u16 {
        self.head as u16
    }

    /// Returns all of the instruction's words after the first, with any result type and result id.
    #[inline]
    pub fn operands(&self) -> &'a [u32] {
        self.operands
    }

    /// The first `N` operands, and the rest. They are borrowed because an array inside a `Result`
    /// is copied through the stack in pieces, which stalls the processor.
    #[inline(always)]
    pub(crate) fn split<const N: usize>(self) -> Result<(&'a [u32; N], &'a [u32]), ParseError> {
        match self.operands.split_first_chunk() {
            Some(split) => Ok(split),
            None => Err(missing_operand(self.offset(), self.opcode())),
        }
    }

    /// The first `N` operands.
    #[inline(always)]
    pub(crate) fn first<const N: usize>(self) -> Result<&'a [u32; N], ParseError> {
        let (first, _) = self.split()?;
        Ok(first)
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
    let kind =
        if length == 0 { Kind::ZeroLength } else { Kind::Truncated("inside this instruction") };
    ParseError::at(offset, kind)
}

#[cold]
fn missing_operand(offset: usize, opcode: u16) -> ParseError {
    let name = match INSTRUCTION_TABLE.lookup_opcode(opcode.into()) {
        Some(known) => known.opname,
        None => "",
    };
    ParseError::at(offset, Kind::MissingOperand(format!("Op{name}")))
}

/// Returns the instructions that follow the header in `words`.
///
/// An item is an error if an instruction has a length of 0 or runs past the end. The iterator ends
/// after its first error.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Result<Instruction<'_>, ParseError>> {
    let mut offset = HEADER_WORDS;
    std::iter::from_fn(move || {
        if offset >= words.len() {
            return None;
        }
        let next = Instruction::read(words, offset);
        offset = match &next {
            Ok(inst) => inst.end(),
            // After a bad length, there is no telling where an instruction starts.
            Err(_) => words.len(),
        };
        Some(next)
    })
}

/// rspirv's grammar, indexed by opcode: its own lookup is a linear search.
pub(crate) struct Grammar {
    ops: Vec<Option<Op>>,
    operands: Vec<&'static [LogicalOperand]>,
    has_result_type: Vec<bool>,
}

impl Grammar {
    pub(crate) fn get() -> &'static Self {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
            let count = INSTRUCTION_TABLE.iter().map(|i| i.opcode as usize + 1).max().unwrap_or(0);
            let mut grammar = Grammar {
                ops: vec![None; count],
                operands: vec![&[]; count],
                has_result_type: vec![false; count],
            };
            for known in INSTRUCTION_TABLE.iter() {
                grammar.ops[known.opcode as usize] = Some(known.opcode);
                grammar.operands[known.opcode as usize] = known.operands;
                grammar.has_result_type[known.opcode as usize] = known
                    .operands
                    .first()
                    .is_some_and(|first| first.kind == OperandKind::IdResultType);
            }
            grammar
        });
        &GRAMMAR
    }

    #[inline]
    pub(crate) fn op(&self, opcode: u16) -> Option<Op> {
        self.ops.get(usize::from(opcode)).copied().flatten()
    }

    /// Whether the instruction defines a value, and so starts with its type and its id.
    #[inline]
    pub(crate) fn has_result_type(&self, opcode: u16) -> bool {
        self.has_result_type.get(usize::from(opcode)) == Some(&true)
    }

    pub(crate) fn operands(&self, op: Op) -> &'static [LogicalOperand] {
        self.operands[op as usize]
    }
}
