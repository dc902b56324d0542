//! Compiles the Rust snippets of the README and the docs, as doctests.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/guide.md")]
mod guide {}

#[doc = include_str!("../../../docs/guide/compute.md")]
mod compute {}

#[doc = include_str!("../../../docs/guide/images.md")]
mod images {}

#[doc = include_str!("../../../docs/guide/drawing.md")]
mod drawing {}

#[doc = include_str!("../../../docs/guide/windows.md")]
mod windows {}

#[doc = include_str!("../../../docs/guide/layouts.md")]
mod layouts {}

#[doc = include_str!("../../../docs/guide/rays.md")]
mod rays {}

#[doc = include_str!("../../../docs/guide/measuring.md")]
mod measuring {}

#[doc = include_str!("../../../docs/guide/caching.md")]
mod caching {}

#[doc = include_str!("../../../docs/guide/sharing.md")]
mod sharing {}

#[doc = include_str!("../../../docs/errors.md")]
mod errors {}

#[doc = include_str!("../../../docs/scale.md")]
mod scale {}

#[doc = include_str!("../../../docs/engine.md")]
mod engine {}

#[doc = include_str!("../../../docs/rewrites.md")]
mod rewrites {}

#[doc = include_str!("../../../docs/profiles.md")]
mod profiles {}
