//! What a context has done, and what it holds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::Cache;

/// A context's counts of cache hits and compiles since it was created, and the sizes of its caches.
/// [`Context::statistics`](crate::Context::statistics) returns them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The number of builds that returned a cached pipeline.
    pub hits: u64,
    /// The number of builds that created a pipeline.
    pub misses: u64,
    /// The number of driver calls that created a pipeline, a library or shader objects, background
    /// work included.
    pub compiles: u64,
    /// The number of `compiles` that only linked libraries.
    pub fast_links: u64,
    /// The number of `compiles` that the driver found in the `VkPipelineCache`, where it reports
    /// that.
    pub driver_cache_hits: u64,
    /// The time that the `compiles` took, summed over all threads.
    pub compile_time: Duration,
    /// The number of cached pipelines.
    pub pipelines: usize,
    /// The number of cached pipeline libraries.
    pub libraries: usize,
    /// The number of cached shader objects. Those that are linked together count as one.
    pub shader_objects: usize,
    /// The number of cached shader modules.
    pub shader_modules: usize,
    /// The number of cached pipeline layouts.
    pub pipeline_layouts: usize,
    /// The number of cached descriptor set layouts.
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
