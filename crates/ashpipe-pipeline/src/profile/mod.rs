//! What shaders need, what a device has, and how to get from one to the other.

mod abilities;
mod block_layout;
mod create_info;
mod enable;
mod enabled;
mod feature;
mod feature_chain;
mod recommended;
mod requirement;
mod selection;
mod shader;
mod tables;

pub use abilities::Abilities;
pub use enable::{Enable, Property};
pub use enabled::Enabled;
pub use feature::Feature;
pub use requirement::{Requirement, Requirements};
