//! From a plan to Vulkan objects. The plan has been checked, and `cache` keeps the results.

mod compile;
mod cooperative;
mod driver;
mod graphics;
mod libraries;
mod module;
mod newer;
mod program;
mod query;
mod rays;
mod stages;
mod whole;

pub use self::compile::Feedback;
pub(crate) use self::compile::RawPipeline;
pub(crate) use self::driver::{Driver, DriverCache};
pub(crate) use self::libraries::{Libraries, Library, link};
pub(crate) use self::module::ShaderModule;
pub(crate) use self::program::Program;
pub(crate) use self::rays::GroupHandles;
pub(crate) use self::whole::compile_whole;
