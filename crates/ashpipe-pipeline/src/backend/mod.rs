//! From a plan to Vulkan objects. The plan has been checked, and `cache` keeps the results.

mod compile;
mod cooperative;
mod driver;
mod executables;
mod functions;
mod graphics;
mod libraries;
mod mappings;
mod module;
mod newer;
mod objects;
mod program;
mod query;
mod ray_libraries;
mod rays;
mod record;
mod stages;
mod whole;

pub use self::compile::Feedback;
pub(crate) use self::compile::RawPipeline;
pub(crate) use self::driver::{Driver, DriverCache};
pub(crate) use self::executables::executables;
pub use self::executables::{Executable, ExecutableStatistic, StatisticValue};
pub(crate) use self::functions::Functions;
pub(crate) use self::libraries::{Libraries, Library, link};
pub(crate) use self::module::ShaderModule;
pub(crate) use self::objects::{Batch, Objects, RawShaders};
pub(crate) use self::program::Program;
pub(crate) use self::ray_libraries::RayLinker;
pub(crate) use self::rays::GroupHandles;
pub(crate) use self::record::record;
pub(crate) use self::whole::compile_whole;
