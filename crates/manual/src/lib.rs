//! Compiles the Rust snippets of the README and the docs, as doctests.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/guide.md")]
mod guide {}

#[doc = include_str!("../../../docs/scale.md")]
mod scale {}

#[doc = include_str!("../../../docs/engine.md")]
mod engine {}

#[doc = include_str!("../../../docs/rewrites.md")]
mod rewrites {}

#[doc = include_str!("../../../docs/profiles.md")]
mod profiles {}
