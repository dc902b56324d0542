//! Reflects SPIR-V modules: their entry points, the resources that each uses and how, block
//! layouts, stage interfaces and specialization constants. It makes no Vulkan calls.
//!
//! # Examples
//!
//! ```no_run
//! use ashpipe_reflect::{Module, spec};
//!
//! let module = Module::from_bytes(&std::fs::read("blur.comp.spv")?)?;
//! let module = module.specialize(&spec! { "RADIUS" => 8 })?;
//! for entry in module.entry_points() {
//!     for binding in entry.bindings() {
//!         println!("{}: {:?}", binding.resource(), binding.access());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Module`] owns flat tables. Everything else ([`EntryPoint`], [`Resource`], [`Type`], ...) is
//! a `Copy` view into them. Any bytes may be reflected: bad input is an error, never a panic.
//!
//! # Source positions
//!
//! If a module has debug information, its resources, blocks, stage inputs and outputs,
//! specialization constants and entry points can tell their file and line as a [`SourcePosition`];
//! see [`Resource::position`], for example. [`SpecError::positions`] does the same for an error.
//! All of it is read from the module, and no source file is opened.

#![forbid(unsafe_code)]

pub mod binary;
#[cfg(feature = "codegen")]
pub mod codegen;
pub mod limits;
#[doc(hidden)]
pub mod text;

mod block;
mod built_in;
mod constant;
mod cooperative;
mod entry_point;
mod enums;
mod error;
mod eval;
mod extents;
mod heap;
mod identify;
mod interface;
mod member;
mod minifloat;
mod modes;
mod module;
mod operations;
mod overlap;
mod parse;
mod path;
mod remarks;
mod resource;
mod scalar;
mod slots;
mod source;
mod spec_value;
mod specialization;
#[cfg(feature = "__serde")]
mod stored;
mod tables;
mod texel_offsets;
mod types;
mod usage;

pub use block::Block;
pub use built_in::BuiltInVariable;
pub use constant::{Constant, ConstantValue, SpecConstant};
pub use cooperative::{CooperativeMatrix, MatrixProduct, MatrixRole, MatrixScope, VectorProduct};
pub use entry_point::EntryPoint;
pub use enums::{BuiltIn, Capability, ImageFormat, Stage, StorageClass, Unrecognized};
pub use error::{ParseError, ParseErrorKind, PathError, SpecError};
pub use heap::HeapUse;
pub use interface::{InterfaceVariable, Qualifiers};
pub use member::Member;
pub use modes::{ExecutionModes, FloatMode, Primitive, Spacing};
pub use module::Module;
pub use operations::{AtomicKind, InstructionGroup, Operation};
pub use remarks::Capture;
pub use resource::{Access, Binding, Count, DescriptorKind, DescriptorUse, Resource};
pub use scalar::{Scalar, ScalarType};
pub use slots::InterfaceSlot;
pub use source::{PositionKind, SourcePosition, SourcePositions};
pub use spec_value::SpecValue;
pub use specialization::{SpecKey, Specialization};
pub use texel_offsets::TexelOffsets;
pub use types::{Dimension, ImageType, Type, TypeKind};
