//! Giving a pipeline its resources and data by name, checked against what its shaders declare.

mod data;
mod descriptor;
mod error;
mod push;
mod table;
mod update;
mod value;
mod writes;

pub use data::BlockData;
pub use descriptor::Descriptor;
pub(crate) use descriptor::sampler_problem;
pub use error::BindError;
pub use push::PushConstants;
pub(crate) use table::Table;
pub use value::{Place, ShaderValue};
pub use writes::{DescriptorWrites, DynamicOffset, Usage};
