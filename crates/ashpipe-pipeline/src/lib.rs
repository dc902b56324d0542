//! Builds Vulkan pipelines from SPIR-V, on a device that you provide.
//!
//! Wrap the device in a [`Context`], load each [`Shader`], and describe a [`Pipeline`] with a
//! [`PipelineBuilder`]. There is no allocator or window here; the `ashpipe` crate adds those.
//!
//! # Examples
//!
//! ```no_run
//! use ashpipe_pipeline::{Context, PipelineBuilder, Shader, ash, spec, vk};
//!
//! # fn engine(
//! #     instance: ash::Instance, instance_info: vk::InstanceCreateInfo,
//! #     physical_device: vk::PhysicalDevice, device: ash::Device,
//! #     device_info: vk::DeviceCreateInfo, commands: vk::CommandBuffer, words: Vec<u32>,
//! # ) -> Result<(), ashpipe_pipeline::BuildError> {
//! let context = unsafe {
//!     Context::from_ash(&instance, &instance_info, physical_device, &device, &device_info)
//! }?;
//! let shader = Shader::from_spirv(&words)?;
//! let pipeline =
//!     PipelineBuilder::from_spirv(&context, &shader).specialize(spec! { 0 => 128 }).build()?;
//! unsafe { device.cmd_bind_pipeline(commands, pipeline.bind_point(), pipeline.raw()) };
//! let layout: vk::PipelineLayout = pipeline.layout().raw();
//! # Ok(()) }
//! ```
//!
//! To write descriptors and push constants by name, see [`layout::DescriptorWrites`] and
//! [`layout::PushConstants`].
//!
//! Building is a safe call, but the shader is trusted: it must be SPIR-V that is valid for Vulkan.
//!
//! # Cargo features
//!
//! | feature | adds |
//! | --- | --- |
//! | `persist` | the driver's cache on disk, and recordings to prewarm from |
//! | `profiles` | reading Vulkan Profiles files, to check pipelines against an absent GPU |
//! | `reload` | pipelines that follow their `.spv` or source files |

// Imports between these point one way; `tests/imports.rs` has the order.

mod backend;
mod builder;
mod cache;
mod context;
mod error;
mod key;
#[cfg(feature = "persist")]
mod persist;
mod pipeline;
mod plan;
mod profile;
#[cfg(feature = "reload")]
mod reload;
mod request;
mod shader;
mod state;
#[cfg(feature = "reload")]
mod watch;

pub use ash::{self, vk};
pub use ashpipe_layout::{
    self as layout, BindError, BlockData, DescriptorModel, Overrides, PipelineKind, PipelineLayout,
    Placement, SamplerDescription, Selector, SetLayout, ShaderValue, VertexBuffer, Warning,
    WarningKind,
};
pub use ashpipe_reflect::{self as reflect, Access, SourcePosition, Specialization, Stage, spec};
pub use ashpipe_rewrite as rewrite;

pub use backend::{Executable, ExecutableStatistic, Feedback, StatisticValue};
pub use builder::{Checked, PipelineBuilder, Progress};
pub use cache::{PendingPipeline, Statistics};
pub use context::{Context, ContextBuilder};
pub use error::{BuildError, BuildErrorKind};
#[cfg(feature = "persist")]
pub use persist::{CacheFile, FileError, FileErrorKind, Recorder, Recording, replace_file};
#[doc(hidden)]
pub use pipeline::DrawnState;
pub use pipeline::{BindingTable, Pipeline, Regions};
pub use plan::{GroupKind, Rewrite};
pub use profile::{
    Abilities, Enable, Enabled, Feature, FormatFeatures, Lack, LackKind, MatrixShape, Profile,
    Property, Requirement, Requirements,
};
#[cfg(feature = "profiles")]
pub use profile::{ProfileError, ProfileErrorKind, ProfileFile};
#[cfg(feature = "reload")]
pub use reload::{CompileJob, Compiler, LivePipeline, Reload};
pub use request::{Robustness, ShaderObjects};
pub use shader::{AsSpirv, Shader, Spirv};
pub use state::{
    AdvancedBlend, Blend, ColorTarget, GraphicsState, StateBlock, StateValue, StencilOps,
};
