//! Rewrites SPIR-V modules, without a device: [`freeze`] a module's specialization constants,
//! [`isolate`] some of its entry points, or [`rewrite`] one so that it is legal in the pipeline
//! that uses it.
//!
//! # Examples
//!
//! ```no_run
//! use ashpipe_reflect::{binary, spec};
//! use ashpipe_rewrite::{Pass, freeze, rewrite};
//!
//! let bytes = std::fs::read("particles.vert.spv")?;
//! let words = binary::words(&bytes)?;
//! let frozen = freeze(&words, &spec! { "COUNT" => 256 })?;
//! let points = rewrite(frozen.words(), 0, &[Pass::PointSize, Pass::PruneInterface])?;
//! for change in points.changes() {
//!     println!("{change}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! New instructions are spliced in. All others, unknown ones included, stay word for word, and a
//! module that needs no change is not copied. Applying a rewrite twice is the same as applying it
//! once. Any words may be given: bad input is an error, never a panic.

#![forbid(unsafe_code)]

mod change;
mod edit;
mod error;
mod freeze;
mod isolate;
mod passes;
mod rewritten;

pub use change::Change;
pub use error::{Reason, RewriteError};
pub use freeze::freeze;
pub use isolate::isolate;
pub use passes::{Pass, TessellationModes, depth_bounds_offset, rewrite};
pub use rewritten::Rewritten;
