//! Deriving [`Requirements`](super::Requirements) from shaders and layouts.

mod block_layout;
mod culprits;
mod layout;
mod shader;

pub(crate) use culprits::Culprits;
