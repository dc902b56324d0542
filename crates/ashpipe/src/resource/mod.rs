//! What shaders read and write.

mod bind;
mod buffer;
mod image;
mod image_description;
mod mappings;
pub(crate) mod object;
mod pool;
mod pools;
mod rays;
mod sampler;
mod set;
mod shader_table;
mod texels;

pub(crate) use bind::Held;
pub use bind::{Bind, BindAs, Binder};
pub(crate) use buffer::WORD;
pub use buffer::{Buffer, BufferDescription, BufferRange, Memory};
pub use image::Image;
pub(crate) use image::ViewInfo;
pub use image_description::ImageDescription;
pub(crate) use mappings::{MappingLimit, Mappings};
pub(crate) use object::Object;
pub(crate) use pool::{Pool, PoolShape, SetKind};
pub(crate) use pools::{COPIES_IN_BLOCK, SetPools};
pub use rays::{AccelerationStructure, Geometry, RayInstance};
pub use sampler::Sampler;
pub(crate) use set::KeptSet;
pub use set::{DescriptorSet, DescriptorSetBuilder};
pub use shader_table::ShaderTable;
pub use texels::TexelBuffer;
