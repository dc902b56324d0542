//! What a context has done, and what it holds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::Core;
use crate::backend::Feedback;

/// Counts since a context was made, and the sizes of its caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Builds that returned a pipeline that was there already.
    pub hits: u64,
    /// Builds that made one.
    pub misses: u64,
    /// Calls that had the driver create a pipeline or library, background work included.
    pub compiles: u64,
    /// Those of them that only linked libraries.
    pub fast_links: u64,
    /// Those of them that the driver says it found in the `VkPipelineCache`, where it tells.
    pub driver_cache_hits: u64,
    /// The time that those calls took, over all threads.
    pub compile_time: Duration,
    /// Cached pipelines.
    pub pipelines: usize,
    /// Cached pipeline libraries.
    pub libraries: usize,
    /// Cached shader modules.
    pub shader_modules: usize,
    /// Cached pipeline layouts.
    pub pipeline_layouts: usize,
    /// Cached descriptor set layouts.
    pub set_layouts: usize,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub(super) hits: AtomicU64,
    pub(super) misses: AtomicU64,
    pub(super) fast_links: AtomicU64,
    compiles: AtomicU64,
    driver_cache_hits: AtomicU64,
    compile_nanoseconds: AtomicU64,
}

impl Counters {
    pub(crate) fn count(&self, feedback: &Feedback) {
        self.compiles.fetch_add(1, Relaxed);
        self.driver_cache_hits.fetch_add((feedback.driver_cache_hit == Some(true)).into(), Relaxed);
        self.compile_nanoseconds.fetch_add(feedback.time.as_nanos() as u64, Relaxed);
    }
}

impl Core {
    pub(crate) fn statistics(&self) -> Statistics {
        let (counters, (set_layouts, pipeline_layouts)) = (&self.counters, self.layouts.counts());
        Statistics {
            hits: counters.hits.load(Relaxed),
            misses: counters.misses.load(Relaxed),
            compiles: counters.compiles.load(Relaxed),
            fast_links: counters.fast_links.load(Relaxed),
            driver_cache_hits: counters.driver_cache_hits.load(Relaxed),
            compile_time: Duration::from_nanos(counters.compile_nanoseconds.load(Relaxed)),
            pipelines: self.pipelines.len(),
            libraries: self.libraries.len(),
            shader_modules: self.modules.len(),
            pipeline_layouts,
            set_layouts,
        }
    }
}
