//! Giving a pipeline its resources and data by name, checked against what its shaders declare.

mod addresses;
mod batch;
mod buffer;
mod claims;
mod complete;
mod data;
mod declarations;
mod descriptor;
mod descriptor_buffer;
mod dynamic;
mod error;
mod facts;
mod heap_writes;
mod heaps;
mod image;
mod list;
mod mutable;
mod numbers;
mod placed;
mod push;
mod push_table;
mod refusal;
mod samplers;
mod slot;
mod table;
mod texels;
mod update;
mod value;
mod writes;

pub use data::BlockData;
pub(crate) use declarations::are_one_pipeline;
pub use descriptor::Descriptor;
pub use dynamic::DynamicOffset;
pub use error::BindError;
pub use facts::BindingFacts;
pub use heaps::DescriptorHeaps;
pub(crate) use image::sampler_problem;
pub use push::PushConstants;
pub use refusal::{Caller, Cause};
pub(crate) use slot::Slot;
pub(crate) use table::Table;
pub use value::{Place, ShaderValue};
pub use writes::{DescriptorWrites, Usage};

/// The items of `sorted` whose key is `key`, found by binary search.
#[inline]
fn equal_range<T, K: Ord>(sorted: &[T], key: K, key_of: impl Fn(&T) -> K) -> &[T] {
    let start = sorted.partition_point(|item| key_of(item) < key);
    let rest = &sorted[start..];
    let length = rest.partition_point(|item| key_of(item) == key);
    &rest[..length]
}
