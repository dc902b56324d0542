//! SPIR-V in, a correct Vulkan pipeline out. You never repeat a fact that a shader states, and
//! wherever shaders, host code and device disagree, an error names the variable.
//!
//! ```no_run
//! use ashpipe::{Device, PipelineBuilder, Shader, spec};
//!
//! let device = Device::new()?;
//! let pipeline = PipelineBuilder::from_spirv(&device, &Shader::from_file("saxpy.comp.spv")?)
//!     .specialize(spec! { "GROUP_SIZE" => 64, "BIAS" => 0.5 })
//!     .build()?;
//!
//! let x = device.buffer_from(&[1.0f32; 1000])?;
//! let y = device.buffer_from(&[2.0f32; 1000])?;
//! device.run(|cmd| {
//!     cmd.compute(&pipeline).bind("x", &x).bind("y", &y).push("a", 3.0).dispatch_threads([1000, 1, 1])
//! })?;
//! let result: Vec<f32> = y.read()?;
//! # Ok::<(), ashpipe::Error>(())
//! ```
//!
//! Start at [`Device`], [`PipelineBuilder`] and [`Commands`]. With a device of your own, use
//! `ashpipe-pipeline`, which this crate re-exports.
//!
//! Every [`Error`] has a stable [`ErrorCode`], for a program to match.
//!
//! Building and running a shader are safe calls, but the shader, its indirect arguments and its
//! device addresses are trusted.
//!
//! | feature | adds |
//! | --- | --- |
//! | `window` | a swapchain |
//! | `persist` | the driver's cache on disk, and recordings to prewarm from |
//! | `profiles` | reading Vulkan Profiles files, to check pipelines against a GPU that is not there |
//! | `reload` | pipelines that follow their `.spv` or source files |
//! | `codegen` | Rust structs from shaders, in `reflect::codegen` |

mod commands;
mod device;
mod error;
mod memory;
mod meter;
mod queue;
mod resource;
#[cfg(feature = "window")]
mod swapchain;
mod track;

pub use ashpipe_pipeline::*;
pub use bytemuck;

pub use commands::{Call, Clear, CommandList, Commands, Dispatch, Draw, Pass, Target, Trace};
pub use device::{AdoptBuilder, Device, DeviceBuilder, ExtraQueue, Message, Messages};
pub use error::{Error, ErrorCode, Result};
pub use memory::MemoryHeap;
pub use meter::{Meter, PipelineStatistics, Reading};
pub use queue::Submission;
pub use resource::{
    AccelerationStructure, Bind, BindAs, Binder, Buffer, BufferDescription, BufferRange,
    DescriptorSet, DescriptorSetBuilder, DescriptorTable, Geometry, Image, ImageDescription,
    ImageRect, Memory, RayInstance, Sampler, ShaderTable, StructureInput, TexelBuffer, Uniform,
};
#[cfg(feature = "window")]
pub use swapchain::Swapchain;
