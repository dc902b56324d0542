//! From reflected shaders to Vulkan layouts.
//!
//! With no device, [`link`] checks that stages fit together and merges their bindings into a
//! [`LayoutDescription`], which [`Overrides`] adjust, and [`VertexLayout`] derives vertex input.
//!
//! ```no_run
//! use ashpipe_reflect::Module;
//!
//! let vertex = Module::from_bytes(&std::fs::read("mesh.vert.spv")?)?;
//! let fragment = Module::from_bytes(&std::fs::read("mesh.frag.spv")?)?;
//! let entries: Vec<_> = vertex.entry_points().chain(fragment.entry_points()).collect();
//! let layout = ashpipe_layout::link(&entries)?.layout;
//! for set in layout.sets() {
//!     let bindings: Vec<ash::vk::DescriptorSetLayoutBinding> = set.raw_bindings();
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! On a device, a [`LayoutCache`] turns descriptions into shared [`PipelineLayout`]s. For one of
//! those, [`DescriptorWrites`], [`PushConstants`] and [`BlockData`] take resources and values by
//! name, and refuse what the shaders could not use. They write to descriptor sets, descriptor
//! buffers or [`DescriptorHeaps`], as the layout's [`DescriptorModel`] says.

mod convert;
mod describe;
mod device;
mod error;
mod format;
mod link;
#[doc(hidden)]
pub mod plain;
mod selector;
#[cfg(feature = "__serde")]
mod stored;
mod vertex;
mod warning;
mod write;

pub use convert::{stage_flag, stages_in};
pub use describe::{
    BindingDescription, Compatibility, DescriptorModel, HeapBinding, HeapBytes, HeapTable,
    LayoutDescription, Overrides, Placement, SamplerDescription, SetDescription,
};
#[doc(hidden)]
pub use device::load_function;
pub use device::{
    HeapProperties, LayoutCache, Limits, PipelineLayout, Properties, SetLayout, SharedDevice,
};
pub use error::{Fault, LayoutError, LimitError, LinkError, VulkanError};
pub use format::{FormatInfo, NumericType};
pub use link::{Linked, PipelineKind, link, link_with_mutable};
pub use selector::Selector;
pub use vertex::{InputSelector, VertexBuffer, VertexLayout};
pub use warning::{Warning, WarningKind};
pub use write::{
    BindError, BlockData, Descriptor, DescriptorHeaps, DescriptorWrites, DynamicOffset, Place,
    PushConstants, ShaderValue, Usage,
};
#[doc(hidden)]
pub use write::{BindingFacts, Caller, Cause};

/// Set numbers must be below this. Devices allow 4 to 32.
pub const MAX_SETS: u32 = 256;

/// The most locations that a stage's inputs, or its outputs, may take. Devices allow about 32.
pub const MAX_LOCATIONS: u32 = 4096;

/// The longest that [`BlockData`] may grow, which is the longest range that a descriptor can have.
pub const MAX_BLOCK_BYTES: u64 = u32::MAX as u64;
