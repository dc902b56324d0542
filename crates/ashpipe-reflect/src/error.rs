//! Why a module, a set of constant values or a member path was refused.

use std::fmt;

use crate::limits::{Exhausted, MAX_ID_BOUND, MAX_MODULE_BYTES, MAX_TYPE_DEPTH};
use crate::text::{Printable, Suggestion};
use crate::{ScalarType, SourcePosition, SourcePositions, SpecKey, SpecValue};

/// The error for input that is not a SPIR-V module which can be reflected.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::{Module, ParseErrorKind};
///
/// let error = Module::from_bytes(&[]).unwrap_err();
/// assert_eq!(error.kind(), &ParseErrorKind::Empty);
/// assert_eq!(error.word_offset(), None);
/// ```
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

    /// Returns the offset of the fault in 32-bit words, or `None` if it concerns the input as a
    /// whole.
    pub fn word_offset(&self) -> Option<usize> {
        self.0.word_offset
    }

    /// Returns the cause.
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

/// The cause of a [`ParseError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseErrorKind {
    /// The input has no bytes.
    #[error("the input is empty, not SPIR-V")]
    Empty,
    /// The input is text, such as shader source that has not been compiled.
    #[error("the input is text, not SPIR-V; compile it first (for GLSL: glslang -V FILE)")]
    Text,
    /// The input is SPIR-V written as a C array.
    #[error(
        "the input is SPIR-V written as a C array, not as a binary file; save the binary instead \
         (glslang: leave out --vn; glslc: leave out -mfmt; DXC: -Fo, not -Fh)"
    )]
    CArray,
    /// The input is SPIR-V written as hexadecimal text.
    #[error(
        "the input is SPIR-V written as hex text, not as a binary file; save the binary instead \
         (glslang: leave out -x; glslc: leave out -mfmt), or turn a dump back with `xxd -r`"
    )]
    HexText,
    /// The input is SPIR-V assembly.
    #[error("the input is SPIR-V assembly, not a binary file; assemble it: spirv-as FILE -o OUT")]
    Assembly,
    /// The input does not start with SPIR-V's magic number.
    #[error("the input is not SPIR-V: it does not start with the magic number 0x07230203")]
    NotSpirv,
    /// The input has this many bytes, which is more than [`MAX_MODULE_BYTES`].
    #[error("the module is {0} bytes long; the limit is {MAX_MODULE_BYTES}")]
    TooLarge(usize),
    /// The header has this id bound, which is more than [`MAX_ID_BOUND`].
    #[error("the id bound is {0}; the limit is {MAX_ID_BOUND}")]
    BoundTooLarge(u32),
    /// Types nest deeper than [`MAX_TYPE_DEPTH`].
    #[error("types nest more than {MAX_TYPE_DEPTH} deep, which is the limit")]
    TooDeep,
    /// Analysing the module takes more steps than are allowed for one of its size.
    #[error("analysing the module takes more steps than the limit for one of its size")]
    TooComplex,
    /// The module ends too early. The text says where, such as `inside a function`.
    #[error("the module is truncated: it ends {0}")]
    Truncated(&'static str),
    /// An instruction has a word count of 0.
    #[error("an instruction claims a length of zero words")]
    ZeroLength,
    /// The named instruction has too few operands.
    #[error("{0} has too few operands")]
    MissingOperand(String),
    /// A literal string has no terminating null.
    #[error("a string has no terminator")]
    UnterminatedString,
    /// An id is outside the bound in the header.
    #[error("id %{id} is outside the module's bound of {bound}")]
    #[non_exhaustive]
    IdOutOfBounds {
        /// The id.
        id: u32,
        /// The module's id bound.
        bound: u32,
    },
    /// This id is the result of two instructions.
    #[error("id %{0} is defined twice")]
    Redefined(u32),
    /// An id is not defined as what its use needs.
    #[error("id %{id} should be {expected} here, but is not defined as one")]
    #[non_exhaustive]
    WrongId {
        /// The id.
        id: u32,
        /// What it should be, such as `a type`.
        expected: &'static str,
    },
    /// The module breaks another rule of SPIR-V, which the text states.
    #[error("{0}")]
    Malformed(&'static str),
    /// The named resource is used, but has no `Binding` decoration.
    #[error("resource {0} is used, but has no Binding decoration")]
    NoBinding(String),
    /// The function with this id calls itself, directly or through others.
    #[error("function %{0} calls itself, which Vulkan forbids")]
    Recursion(u32),
    /// The named entry point is an OpenCL kernel.
    #[error("entry point `{}` is an OpenCL kernel, not a Vulkan shader", Printable(.0))]
    Kernel(String),
}

/// The error for specialization constants that cannot be set, or whose values make the module
/// invalid.
///
/// The text fields are ready for display.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SpecError {
    /// No constant has the given name or id.
    #[error("no specialization constant {}{hint}", match key {
        SpecKey::Name(name) => format!("is named `{}`", Printable(name)),
        SpecKey::Id(id) => format!("has id {id}"),
    })]
    #[non_exhaustive]
    Unknown {
        /// The name or id that was given.
        key: SpecKey,
        /// The end of the message: the nearest name, or else the constants that are declared.
        hint: String,
        /// Where the source has the constant with the nearest name.
        positions: SourcePositions,
    },
    /// A value does not fit its constant's type.
    #[error("specialization constant {constant} is {ty} and cannot hold {value}")]
    #[non_exhaustive]
    WrongValue {
        /// The constant.
        constant: String,
        /// The constant's type.
        ty: ScalarType,
        /// The value that was given.
        value: SpecValue,
        /// Where the source has the constant.
        positions: SourcePositions,
    },
    /// A tuple of values has not one for each constant.
    #[error("{given} values were given for the module's {declared} specialization constants")]
    #[non_exhaustive]
    WrongCount {
        /// The number of values in the tuple.
        given: usize,
        /// The number of constants in the module.
        declared: usize,
    },
    /// One constant is set by name and by id, to different values.
    #[error("specialization constant {constant} is set by name and by id, to different values")]
    #[non_exhaustive]
    Conflict {
        /// The constant.
        constant: String,
        /// Where the source has the constant.
        positions: SourcePositions,
    },
    /// A length or workgroup size has no defined value.
    #[error("{what} is undefined: {cause}{inputs}")]
    #[non_exhaustive]
    Undefined {
        /// The length or size.
        what: String,
        /// Why its value is undefined.
        cause: &'static str,
        /// The end of the message, which names the specialization constants concerned.
        inputs: String,
        /// Where the source has those constants.
        positions: SourcePositions,
    },
    /// A length or workgroup size is not from 1 to `u32::MAX`.
    #[error("{what} is {value}, but must be from 1 to 4294967295{inputs}")]
    #[non_exhaustive]
    OutOfRange {
        /// The length or size.
        what: String,
        /// Its value.
        value: i128,
        /// The end of the message, which names the specialization constants concerned.
        inputs: String,
        /// Where the source has those constants.
        positions: SourcePositions,
    },
    /// A block member has grown into the next, or an array's element has outgrown its stride.
    #[error(
        "in {block}, member {member} now ends at byte {end} and overlaps {next} at offset \
         {offset}; specialization never moves members{inputs}"
    )]
    #[non_exhaustive]
    Overlap {
        /// The block, or the struct behind a buffer device address.
        block: String,
        /// The member that has grown.
        member: String,
        /// The byte at which it, or its first element, ends.
        end: u64,
        /// What it runs into.
        next: String,
        /// The byte at which that starts.
        offset: u64,
        /// The end of the message, which names the specialization constants concerned.
        inputs: String,
        /// Where the source has those constants.
        positions: SourcePositions,
    },
    /// An array or vector is too short for a literal index in the shader.
    #[error("{what} has {length} elements, but the shader takes element {index} of it{inputs}")]
    #[non_exhaustive]
    TooShort {
        /// The array or vector.
        what: String,
        /// Its number of elements.
        length: u32,
        /// The highest literal index into it.
        index: u32,
        /// The end of the message, which names the specialization constants concerned.
        inputs: String,
        /// Where the source has those constants.
        positions: SourcePositions,
    },
    /// Evaluating the constants takes more steps than are allowed for a module of this size.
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

const BY_POSITION: &str = "; its names were stripped, so give a position, as in \"0\"";

/// The error for a path, such as `lights[2].color`, that leads to no member of a block.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// A name or position in the path is not that of a member.
    #[error("{parent} has no member `{}`{}{}", Printable(name), Suggestion(nearest.as_deref()),
        if *is_stripped { BY_POSITION } else { "" })]
    #[non_exhaustive]
    NoMember {
        /// The block, or the part of the path that was followed, ready for display.
        parent: String,
        /// The name or position that was not found.
        name: String,
        /// The member that was most likely meant, if any is close.
        nearest: Option<String>,
        /// Whether a name was given, and no member has one.
        is_stripped: bool,
    },
    /// An index is past the end.
    #[error("index {index} is past the end of {parent}, which is {ty}")]
    #[non_exhaustive]
    BadIndex {
        /// The block, or the part of the path that was followed, ready for display.
        parent: String,
        /// The index.
        index: u32,
        /// The type of `parent`, ready for display.
        ty: String,
    },
    /// What is indexed is not an array, a vector or a column-major matrix.
    #[error("{parent} is {ty}, which cannot be indexed")]
    #[non_exhaustive]
    NotIndexable {
        /// The block, or the part of the path that was followed, ready for display.
        parent: String,
        /// The type of `parent`, ready for display.
        ty: String,
    },
    /// This path is malformed.
    #[error("`{}` is not a member path such as `lights[2].color`", Printable(.0))]
    Syntax(String),
}

crate::debug_as_display!(ParseError, SpecError, PathError);
