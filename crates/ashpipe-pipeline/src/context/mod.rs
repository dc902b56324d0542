//! A device's abilities and the caches that go with it.

mod adopt;
mod layouts;

use std::fmt;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::SharedDevice;

pub use self::adopt::ContextBuilder;
use crate::backend::DriverCache;
use crate::cache::{Cache, Statistics};
use crate::error::{BuildError, Result};
use crate::profile::{Abilities, Profile, Requirements};
#[cfg(feature = "reload")]
use crate::watch::SharedWatcher;

/// A Vulkan device that pipelines are built on, with its abilities and the caches of its shader
/// modules, layouts and pipelines.
///
/// Create one for your device with [`from_ash`](Self::from_ash) or [`builder`](Self::builder), and
/// pass it to [`PipelineBuilder::from_spirv`](crate::PipelineBuilder::from_spirv). Clones share the
/// caches. Dropping the last clone abandons background work that has not started, and waits for the
/// rest.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::{Context, PipelineBuilder, Shader};
///
/// # use ashpipe_pipeline::{BuildError, ash, vk};
/// # fn f(
/// #     instance: ash::Instance, instance_info: vk::InstanceCreateInfo, gpu: vk::PhysicalDevice,
/// #     device: ash::Device, device_info: vk::DeviceCreateInfo,
/// # ) -> Result<(), BuildError> {
/// let context =
///     unsafe { Context::from_ash(&instance, &instance_info, gpu, &device, &device_info) }?;
/// let shader = Shader::from_file("blur.comp.spv")?;
/// for _ in 0..100 {
///     let pipeline = PipelineBuilder::from_spirv(&context, &shader).build()?;
///     // Record and submit a frame here.
///     context.next_frame();
///     context.trim(60);
/// }
/// assert_eq!(context.statistics().misses, 1);
///
/// // Wait for the GPU, then drop the context, and only then destroy the device.
/// drop(context);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Context(Arc<Owner>);

/// Background jobs hold the cache but not this, so it is never dropped by a thread that it joins.
struct Owner {
    cache: Arc<Cache>,
    batch_threads: usize,
    #[cfg(feature = "reload")]
    watcher: SharedWatcher,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.cache.workers.close();
    }
}

impl Context {
    #[inline]
    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.0.cache
    }

    pub(crate) fn batch_threads(&self) -> usize {
        self.0.batch_threads
    }

    #[cfg(feature = "reload")]
    pub(crate) fn watcher(&self) -> &SharedWatcher {
        &self.0.watcher
    }

    /// Returns the device's [`Profile`]: the abilities and formats that its pipelines are checked
    /// against.
    #[inline]
    pub fn profile(&self) -> &Profile {
        &self.cache().driver.profile
    }

    /// Returns the version, extensions and features that are enabled in the device, and its
    /// properties.
    #[inline]
    pub fn abilities(&self) -> &Abilities {
        self.profile().abilities()
    }

    /// Returns the shared handle to the device, which every object that is made on it holds too.
    #[doc(alias = "VkDevice")]
    #[inline]
    pub fn device(&self) -> &SharedDevice {
        &self.cache().driver.device
    }

    /// Checks that the device meets `requirements`.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::BuildErrorKind::Unsupported) if any is unmet.
    /// [`BuildError::lacks`] lists them all.
    pub fn check(&self, requirements: &Requirements) -> Result<()> {
        BuildError::if_lacking(self.profile(), self.profile().lacks(requirements))
    }

    /// Blocks until all background builds have ended, and all fast-linked pipelines have had their
    /// optimized compile.
    pub fn wait_for_background(&self) {
        self.cache().workers.wait_idle();
    }

    /// Advances the frame counter, by which [`trim`](Self::trim) measures a pipeline's age.
    pub fn next_frame(&self) {
        self.cache().next_frame();
    }

    /// Destroys the cached pipelines that nobody holds and that nobody has asked for in the last
    /// `frames` frames, this one included.
    ///
    /// It then destroys the shader modules and layouts that nothing uses. Nothing else evicts from
    /// the cache. A pipeline that a trim finds held counts as asked for in that frame.
    ///
    /// If you record [`Pipeline::raw`](crate::Pipeline::raw) without holding the pipeline, pass
    /// more than your number of frames in flight.
    pub fn trim(&self, frames: u64) {
        self.cache().trim(frames);
    }

    /// Returns the context's counts of cache hits and compiles, and the sizes of its caches.
    pub fn statistics(&self) -> Statistics {
        self.cache().statistics()
    }

    /// Sets the `pipelineCache` that later pipelines are created with, or none if `cache` is null.
    /// By default there is none. You still own it.
    ///
    /// # Safety
    ///
    /// The cache belongs to this device and is not externally synchronized. It lives, and is not
    /// merged into, until it is replaced or the context is dropped.
    #[doc(alias = "pipelineCache", alias = "VkPipelineCache")]
    pub unsafe fn use_pipeline_cache(&self, cache: vk::PipelineCache) {
        *self.cache().driver.cache.write() = DriverCache { raw: cache, owner: None };
    }
}

impl AsRef<Self> for Context {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("device", &self.abilities().name()).finish_non_exhaustive()
    }
}
