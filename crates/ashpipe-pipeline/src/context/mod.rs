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

/// What pipelines are built on: a device, what it can do, and the caches of its shader modules,
/// layouts and pipelines. Clones share all of that.
///
/// Dropping the last clone abandons background work that has not started, and waits for the rest.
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

    /// What its pipelines are planned against: the device's abilities and formats.
    #[inline]
    pub fn profile(&self) -> &Profile {
        &self.cache().driver.profile
    }

    /// What is enabled in the device, and its properties.
    #[inline]
    pub fn abilities(&self) -> &Abilities {
        self.profile().abilities()
    }

    /// The device, as the objects made on it hold it.
    #[inline]
    pub fn device(&self) -> &SharedDevice {
        &self.cache().driver.device
    }

    /// Fails, naming all that is lacking, unless the device meets `requirements`.
    pub fn check(&self, requirements: &Requirements) -> Result<()> {
        BuildError::if_lacking(self.profile(), self.profile().lacks(requirements))
    }

    /// Waits until there is no background work: no pending builds, and nothing to optimize.
    pub fn wait_for_background(&self) {
        self.cache().workers.wait_idle();
    }

    /// Counts a frame, which is the unit of time for [`trim`](Self::trim).
    pub fn next_frame(&self) {
        self.cache().next_frame();
    }

    /// Destroys the pipelines that nobody holds and nobody has asked for in the last `frames`
    /// frames, this one included, and then the modules and layouts that nothing uses. Nothing else
    /// evicts. A pipeline that a trim finds held counts as asked for in that frame.
    ///
    /// If you record [`Pipeline::raw`](crate::Pipeline::raw) without holding the pipeline, pass
    /// more than your number of frames in flight.
    pub fn trim(&self, frames: u64) {
        self.cache().trim(frames);
    }

    /// What the context has done so far, and what it holds.
    pub fn statistics(&self) -> Statistics {
        self.cache().statistics()
    }

    /// Has the driver use a `VkPipelineCache` of yours from now on, or none if it is null.
    ///
    /// # Safety
    ///
    /// The cache belongs to this device and is not externally synchronized. It lives, and is not
    /// merged into, until it is replaced or the context is dropped.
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
