//! What a context has done, and what it holds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::Cache;

/// Counts since a context was made, and the sizes of its caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Builds that returned a pipeline that was there already.
    pub hits: u64,
    /// Builds that made one.
    pub misses: u64,
    /// Calls that had the driver create a pipeline, a library or shader objects, background work included.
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
    /// Cached shader objects. Those that are linked together count as one.
    pub shader_objects: usize,
    /// Cached shader modules.
    pub shader_modules: usize,
    /// Cached pipeline layouts.
    pub pipeline_layouts: usize,
    /// Cached descriptor set layouts.
    pub set_layouts: usize,
}

#[derive(Default)]
pub(super) struct Counters {
    pub(super) hits: AtomicU64,
    pub(super) misses: AtomicU64,
    pub(super) fast_links: AtomicU64,
}

impl Cache {
    pub(crate) fn statistics(&self) -> Statistics {
        let compiles = &self.driver.compiles;
        Statistics {
            hits: self.counters.hits.load(Relaxed),
            misses: self.counters.misses.load(Relaxed),
            compiles: compiles.count.load(Relaxed),
            fast_links: self.counters.fast_links.load(Relaxed),
            driver_cache_hits: compiles.driver_cache_hits.load(Relaxed),
            compile_time: Duration::from_nanos(compiles.nanoseconds.load(Relaxed)),
            pipelines: self.pipelines.len(),
            libraries: self.libraries.len(),
            shader_objects: self.objects.len(),
            shader_modules: self.modules.len(),
            pipeline_layouts: self.driver.layouts.pipeline_layout_count(),
            set_layouts: self.driver.layouts.set_layout_count(),
        }
    }
}
