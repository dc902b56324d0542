//! Why a rewrite was not made.

use ashpipe_reflect::{ParseError, SpecError};

/// The error of a rewrite: why a module could not be rewritten.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RewriteError {
    /// The words are not a SPIR-V module that can be reflected.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The specialization values were refused, or make the module invalid.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// The module has no entry point with the index that was given.
    #[error("there is no entry point with index {index}; the module has {count}")]
    #[non_exhaustive]
    NoEntryPoint {
        /// The index that was given.
        index: usize,
        /// The number of entry points in the module.
        count: usize,
    },
    /// The module may be valid, but the rewrite cannot be made safely.
    #[error("declined to {task}, because {reason}")]
    #[non_exhaustive]
    Declined {
        /// The rewrite that was asked for, such as `freeze the constants`.
        task: String,
        /// The reason why it was declined.
        reason: Reason,
    },
}

/// The reason why a rewrite declined a module that may well be valid. Items are named ready for
/// display.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The offset of the depth bounds is not a multiple of 4, or their end overflows a `u32`.
    #[error("offset {offset} is not a multiple of 4 with room for two floats after it")]
    #[non_exhaustive]
    BadOffset {
        /// The byte offset that was given.
        offset: u32,
    },
    /// The depth bounds would overlap a member of the push constants, or its padding.
    #[error(
        "bounds at offset {offset} would overlap push constant {member}, which takes bytes \
         {start}..{end} with its padding"
    )]
    #[non_exhaustive]
    OffsetTaken {
        /// The byte offset that was given.
        offset: u32,
        /// The name of the member.
        member: String,
        /// The offset at which the member starts.
        start: u64,
        /// The offset at which the member's padding ends.
        end: u64,
    },
    /// Something that must be changed is not declared as the rewrite expects, such as a variable
    /// with an untyped pointer or the wrong type.
    #[error("{item} is not {expected}")]
    #[non_exhaustive]
    Declaration {
        /// The name of what must be changed.
        item: String,
        /// A description of the declaration that was expected.
        expected: &'static str,
    },
    /// A variable must be retyped or copied, but an instruction that cannot be redirected takes its
    /// pointer: a call, a phi or an unknown instruction.
    #[error("{item} is used by {instruction}, which cannot be redirected")]
    #[non_exhaustive]
    Use {
        /// The name of the variable or pointer.
        item: String,
        /// The name of the instruction.
        instruction: String,
    },
    /// A function that another entry point shares must be copied, but contains an unknown
    /// instruction.
    #[error(
        "function {function} is shared with another entry point, and cannot be copied with the \
         unknown opcode {opcode} in it"
    )]
    #[non_exhaustive]
    SharedFunction {
        /// The name of the function.
        function: String,
        /// The opcode of the unknown instruction.
        opcode: u16,
    },
    /// A struct whose member needs `Flat` is also part of a vertex input or fragment output, where
    /// `Flat` is illegal.
    #[error(
        "struct {name} is also part of a vertex input or fragment output, where Flat is illegal"
    )]
    #[non_exhaustive]
    SharedStruct {
        /// The name of the struct.
        name: String,
    },
    /// An input that needs `Flat` shares a location with an interpolated input, and the two must
    /// interpolate alike.
    #[error(
        "input {input} shares location {location} with the interpolated {other}, and the two must \
         interpolate alike"
    )]
    #[non_exhaustive]
    SharedLocation {
        /// The name of the input that needs `Flat`.
        input: String,
        /// The name of the interpolated input.
        other: String,
        /// The location that they share.
        location: u32,
    },
    /// The workgroup size that was asked for is 0 on some axis.
    #[error("a workgroup needs at least one invocation on each axis")]
    EmptyWorkgroup,
    /// No entry point was to be kept, and a module needs at least one.
    #[error("a module needs at least one")]
    NoneLeft,
    /// The result would exceed the limit that is named: on ids, on the length of an instruction, or
    /// on the size or growth of the module.
    #[error("the result would exceed the limit on {0}")]
    Limit(&'static str),
}

impl Reason {
    pub(crate) const INSTRUCTION_TOO_LONG: Self = Self::Limit("the length of an instruction");

    pub(crate) fn declined(self, task: impl Into<String>) -> RewriteError {
        RewriteError::Declined { task: task.into(), reason: self }
    }
}

ashpipe_reflect::debug_as_display!(RewriteError);
