//! Giving a pipeline its resources and data by name, checked against what its shaders declare.

mod batch;
mod claims;
mod data;
mod declarations;
mod descriptor;
mod error;
mod image;
mod push;
mod samplers;
mod table;
mod update;
mod value;
mod writes;

pub use data::BlockData;
pub(crate) use declarations::are_one_pipeline;
pub use descriptor::Descriptor;
pub use error::BindError;
pub(crate) use image::sampler_problem;
pub use push::PushConstants;
pub(crate) use table::{Slot, Table};
pub use value::{Place, ShaderValue};
pub use writes::{DescriptorWrites, DynamicOffset, Usage};
