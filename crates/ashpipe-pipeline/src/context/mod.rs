//! A device's abilities and the caches that go with it.

mod adopt;
mod layouts;

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

use ash::vk;
use ashpipe_layout::SharedDevice;

pub use self::adopt::ContextBuilder;
use crate::backend::DriverCache;
use crate::cache::Core;
use crate::error::Result;
use crate::{Abilities, Pipeline, PipelineBuilder, Requirements, Statistics};

/// What pipelines are built on: a device, what it can do, and the caches of its shader modules,
/// layouts and pipelines. Clones share all of that.
///
/// Dropping the last clone abandons background work that has not started, and waits for the rest.
#[derive(Clone)]
pub struct Context(Arc<Owner>);

/// Background jobs hold the core but not this, so it is never dropped by a thread that it joins.
struct Owner {
    core: Arc<Core>,
    threads: usize,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.core.workers.close();
    }
}

/// How far a batch has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The builds that have ended, well or badly.
    pub done: usize,
    /// All the builds.
    pub total: usize,
}

impl Context {
    #[inline]
    pub(crate) fn core(&self) -> &Arc<Core> {
        &self.0.core
    }

    /// What is enabled in the device, and its properties.
    #[inline]
    pub fn abilities(&self) -> &Abilities {
        &self.core().driver.abilities
    }

    /// The device, as the objects made on it hold it.
    #[inline]
    pub fn device(&self) -> &SharedDevice {
        &self.core().driver.device
    }

    /// Fails, naming all that is lacking, unless the device meets `requirements`.
    pub fn check(&self, requirements: &Requirements) -> Result<()> {
        self.core().driver.check(requirements)
    }

    /// Builds many pipelines on this context in parallel, and returns a result for each, in order.
    /// `progress` is called on this thread as each ends.
    pub fn build_all(
        &self,
        builders: &[PipelineBuilder<'_>],
        mut progress: impl FnMut(Progress),
    ) -> Vec<Result<Pipeline>> {
        let (next, total) = (&AtomicUsize::new(0), builders.len());
        let (sender, finished) = mpsc::channel();
        let mut results: Vec<_> = std::thread::scope(|scope| {
            for sender in vec![sender; self.0.threads.min(total)] {
                scope.spawn(move || {
                    let claims = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                    let mut claims = claims.take_while(|&index| index < total);
                    claims.try_for_each(|index| {
                        sender.send((index, self.core().build(&builders[index].request)))
                    })
                });
            }
            let counted = finished
                .into_iter()
                .zip(1..)
                .inspect(|&(_, done)| progress(Progress { done, total }));
            counted.map(|(result, _)| result).collect()
        });
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// Waits until there is no background work: no pending builds, and nothing to optimize.
    pub fn wait_for_background(&self) {
        self.core().workers.wait_idle();
    }

    /// Counts a frame, which is the unit of time for [`trim`](Self::trim).
    pub fn next_frame(&self) {
        self.core().frame.fetch_add(1, Relaxed);
    }

    /// Destroys the pipelines that nobody holds and nobody has asked for in the last `frames`
    /// frames, this one included, and then the modules and layouts that nothing uses. Nothing else
    /// evicts. A pipeline that a trim finds held counts as asked for in that frame.
    ///
    /// If you record [`Pipeline::raw`] without holding the pipeline, pass more than your number of
    /// frames in flight.
    pub fn trim(&self, frames: u64) {
        self.core().trim(frames);
    }

    /// What the context has done so far, and what it holds.
    pub fn statistics(&self) -> Statistics {
        self.core().statistics()
    }

    /// Has the driver use a `VkPipelineCache` of yours from now on, or none if it is null.
    ///
    /// # Safety
    ///
    /// The cache belongs to this device and is not externally synchronized. It lives, and is not
    /// merged into, until it is replaced or the context is dropped.
    pub unsafe fn use_pipeline_cache(&self, cache: vk::PipelineCache) {
        *self.core().driver.cache.write() = DriverCache { raw: cache, owner: None };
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
