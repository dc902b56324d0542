//! Why a module, a set of constant values or a member path was refused.

use std::fmt;

use crate::limits::{Exhausted, MAX_ID_BOUND, MAX_MODULE_BYTES, MAX_TYPE_DEPTH};
use crate::text::{Printable, Suggestion};
use crate::{ScalarType, SourcePosition, SourcePositions, SpecKey, SpecValue};

/// The input is not a SPIR-V module that can be described.
#[derive(Clone, PartialEq, Eq)]
pub struct ParseError(Box<Fault>);

/// Boxed, so that the parser's `Result`s stay small.
#[derive(Clone, PartialEq, Eq)]
struct Fault {
    word_offset: Option<usize>,
    kind: ParseErrorKind,
}

impl ParseError {
    #[cold]
    pub(crate) fn at(word: usize, kind: ParseErrorKind) -> Self {
        Self(Box::new(Fault { word_offset: Some(word), kind }))
    }

    #[cold]
    pub(crate) fn whole(kind: ParseErrorKind) -> Self {
        Self(Box::new(Fault { word_offset: None, kind }))
    }

    /// Where the fault is, in words from the start; `None` if it concerns the input as a whole.
    pub fn word_offset(&self) -> Option<usize> {
        self.0.word_offset
    }

    /// What the fault is.
    pub fn kind(&self) -> &ParseErrorKind {
        &self.0.kind
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.word_offset() {
            Some(word) => write!(f, "invalid SPIR-V at word {word}: {}", self.kind()),
            None => self.kind().fmt(f),
        }
    }
}

impl std::error::Error for ParseError {}

impl From<Exhausted> for ParseError {
    fn from(_: Exhausted) -> Self {
        Self::whole(ParseErrorKind::TooComplex)
    }
}

/// The cause of a [`ParseError`]. Each variant's message says what it means.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum ParseErrorKind {
    #[error("the input is empty, not SPIR-V")]
    Empty,
    #[error("the input is text, not SPIR-V; compile it first (for GLSL: glslang -V FILE)")]
    Text,
    #[error(
        "the input is SPIR-V written as a C array, not as a binary file; save the binary instead \
         (glslang: leave out --vn; glslc: leave out -mfmt; DXC: -Fo, not -Fh)"
    )]
    CArray,
    #[error(
        "the input is SPIR-V written as hex text, not as a binary file; save the binary instead \
         (glslang: leave out -x; glslc: leave out -mfmt), or turn a dump back with `xxd -r`"
    )]
    HexText,
    #[error("the input is SPIR-V assembly, not a binary file; assemble it: spirv-as FILE -o OUT")]
    Assembly,
    #[error("the input is not SPIR-V: it does not start with the magic number 0x07230203")]
    NotSpirv,
    #[error("the module is {0} bytes long; the limit is {MAX_MODULE_BYTES}")]
    TooLarge(usize),
    #[error("the id bound is {0}; the limit is {MAX_ID_BOUND}")]
    BoundTooLarge(u32),
    #[error("types nest more than {MAX_TYPE_DEPTH} deep, which is the limit")]
    TooDeep,
    #[error("analysing the module takes more steps than the limit for one of its size")]
    TooComplex,
    #[error("the module is truncated: it ends {0}")]
    Truncated(&'static str),
    #[error("an instruction claims a length of zero words")]
    ZeroLength,
    #[error("{0} has too few operands")]
    MissingOperand(String),
    #[error("a string has no terminator")]
    UnterminatedString,
    #[error("id %{id} is outside the module's bound of {bound}")]
    #[non_exhaustive]
    IdOutOfBounds { id: u32, bound: u32 },
    #[error("id %{0} is defined twice")]
    Redefined(u32),
    #[error("id %{id} should be {expected} here, but is not defined as one")]
    #[non_exhaustive]
    WrongId { id: u32, expected: &'static str },
    #[error("{0}")]
    Malformed(&'static str),
    #[error("resource {0} is used, but has no Binding decoration")]
    NoBinding(String),
    #[error("function %{0} calls itself, which Vulkan forbids")]
    Recursion(u32),
    #[error("entry point `{}` is an OpenCL kernel, not a Vulkan shader", Printable(.0))]
    Kernel(String),
}

/// Specialization constants could not be set, or their values make the module invalid.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum SpecError {
    #[error("no specialization constant {}{hint}", match key {
        SpecKey::Name(name) => format!("is named `{}`", Printable(name)),
        SpecKey::Id(id) => format!("has id {id}"),
    })]
    #[non_exhaustive]
    Unknown { key: SpecKey, hint: String, positions: SourcePositions },
    #[error("specialization constant {constant} is {ty} and cannot hold {value}")]
    #[non_exhaustive]
    WrongValue { constant: String, ty: ScalarType, value: SpecValue, positions: SourcePositions },
    #[error("{given} values were given for the module's {declared} specialization constants")]
    #[non_exhaustive]
    WrongCount { given: usize, declared: usize },
    #[error("specialization constant {constant} is set by name and by id, to different values")]
    #[non_exhaustive]
    Conflict { constant: String, positions: SourcePositions },
    #[error("{what} is undefined: {cause}{inputs}")]
    #[non_exhaustive]
    Undefined { what: String, cause: &'static str, inputs: String, positions: SourcePositions },
    #[error("{what} is {value}, but must be from 1 to 4294967295{inputs}")]
    #[non_exhaustive]
    OutOfRange { what: String, value: i128, inputs: String, positions: SourcePositions },
    #[error(
        "in {block}, member {member} now ends at byte {end} and overlaps {next} at offset \
         {offset}; specialization never moves members{inputs}"
    )]
    #[non_exhaustive]
    Overlap {
        block: String,
        member: String,
        end: u64,
        next: String,
        offset: u64,
        inputs: String,
        positions: SourcePositions,
    },
    #[error("{what} has {length} elements, but the shader takes element {index} of it{inputs}")]
    #[non_exhaustive]
    TooShort { what: String, length: u32, index: u32, inputs: String, positions: SourcePositions },
    #[error("evaluating the constants takes more steps than the limit for a module of this size")]
    TooComplex,
}

impl SpecError {
    /// Returns where the source declares the constants concerned, if the module has debug
    /// information. The error's own message leaves them out.
    pub fn positions(&self) -> &[SourcePosition] {
        match self {
            Self::Unknown { positions, .. }
            | Self::WrongValue { positions, .. }
            | Self::Conflict { positions, .. }
            | Self::Undefined { positions, .. }
            | Self::OutOfRange { positions, .. }
            | Self::Overlap { positions, .. }
            | Self::TooShort { positions, .. } => positions,
            Self::WrongCount { .. } | Self::TooComplex => &[],
        }
    }
}

/// A path such as `lights[2].color` leads to no member.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum PathError {
    #[error("{parent} has no member `{}`{}", Printable(name), Suggestion(nearest.as_deref()))]
    #[non_exhaustive]
    NoMember { parent: String, name: String, nearest: Option<String> },
    #[error("index {index} is past the end of {parent}, which is {ty}")]
    #[non_exhaustive]
    BadIndex { parent: String, index: u32, ty: String },
    #[error("{parent} is {ty}, which cannot be indexed")]
    #[non_exhaustive]
    NotIndexable { parent: String, ty: String },
    #[error("`{}` is not a member path such as `lights[2].color`", Printable(.0))]
    Syntax(String),
}

crate::debug_as_display!(ParseError, SpecError, PathError);
