//! Deriving [`Requirements`](super::Requirements) from shaders and layouts.

mod block_layout;
mod culprits;
mod entry_point;
mod layout;
mod operations;
mod remarks;
mod shader;
mod storage;

pub(crate) use self::remarks::REMARK_PASSES;
pub(crate) use culprits::Culprits;
