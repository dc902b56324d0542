//! Why a rewrite was not made.

use ashpipe_reflect::{ParseError, SpecError};

/// A module could not be rewritten.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum RewriteError {
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error("there is no entry point with index {index}; the module has {count}")]
    #[non_exhaustive]
    NoEntryPoint { index: usize, count: usize },
    #[error("declined to {task}, because {reason}")]
    #[non_exhaustive]
    Declined { task: String, reason: Reason },
}

/// Why a rewrite declined a module that may well be valid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Reason {
    #[error("offset {offset} is not a multiple of 4 with room for two floats after it")]
    #[non_exhaustive]
    BadOffset { offset: u32 },
    #[error(
        "bounds at offset {offset} would overlap push constant {member}, which takes bytes \
         {start}..{end} with its padding"
    )]
    #[non_exhaustive]
    OffsetTaken { offset: u32, member: String, start: u64, end: u64 },
    #[error("{item} is not {expected}")]
    #[non_exhaustive]
    Declaration { item: String, expected: &'static str },
    #[error("{item} is used by {instruction}, which cannot be redirected")]
    #[non_exhaustive]
    Use { item: String, instruction: String },
    #[error(
        "function {function} is shared with another entry point, and cannot be copied with the \
         unknown opcode {opcode} in it"
    )]
    #[non_exhaustive]
    SharedFunction { function: String, opcode: u16 },
    #[error(
        "struct {name} is also part of a vertex input or fragment output, where Flat is illegal"
    )]
    #[non_exhaustive]
    SharedStruct { name: String },
    #[error(
        "input {input} shares location {location} with the interpolated {other}, and the two must \
         interpolate alike"
    )]
    #[non_exhaustive]
    SharedLocation { input: String, other: String, location: u32 },
    #[error("a workgroup needs at least one invocation on each axis")]
    EmptyWorkgroup,
    #[error("a module needs at least one")]
    NoneLeft,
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
