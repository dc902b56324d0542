//! The device that a context builds on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ash::{ext, vk};
use ashpipe_layout::{LayoutCache, SharedDevice};
use parking_lot::RwLock;

use super::Functions;
use crate::error::{BuildErrorKind, Result};
use crate::profile::Profile;
use crate::request::{GivenLayout, Request};

pub(crate) struct Driver {
    pub(crate) profile: Profile,
    pub(crate) layouts: LayoutCache,
    pub(crate) compiles: Compiles,
    pub(super) gives_feedback: bool,
    pub(super) functions: Arc<Functions>,
    /// Each creation holds this for reading, so the cache can be replaced safely.
    pub(crate) cache: RwLock<DriverCache>,
    pub(crate) device: SharedDevice,
}

/// Totals over the calls that created a pipeline, a library or shader objects.
#[derive(Default)]
pub(crate) struct Compiles {
    pub(crate) count: AtomicU64,
    pub(crate) driver_cache_hits: AtomicU64,
    pub(crate) nanoseconds: AtomicU64,
}

impl Compiles {
    pub(super) fn note(&self, time: Duration) {
        self.count.fetch_add(1, Relaxed);
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}

/// A `VkPipelineCache`, or none. If it comes with its device, it is ours to destroy.
#[derive(Default)]
pub(crate) struct DriverCache {
    pub(crate) raw: vk::PipelineCache,
    pub(crate) owner: Option<SharedDevice>,
}

impl Drop for DriverCache {
    fn drop(&mut self) {
        if let Some(device) = &self.owner {
            // SAFETY: the cache is ours, and nothing borrows it.
            unsafe { device.raw().destroy_pipeline_cache(self.raw, None) };
        }
    }
}

impl Driver {
    /// `profile` and `functions` are those of `device`. All of the backend relies on that.
    pub(crate) fn new(device: SharedDevice, profile: Profile, functions: Functions) -> Self {
        let enabled = profile.abilities().enabled();
        Self {
            gives_feedback: enabled.has_extension_or_core(ext::pipeline_creation_feedback::NAME),
            profile,
            functions: Arc::new(functions),
            layouts: LayoutCache::new(device.clone()),
            compiles: Compiles::default(),
            cache: RwLock::default(),
            device,
        }
    }

    /// Refuses a layout of another device, which planning cannot tell from this one's.
    pub(crate) fn check_owns(&self, request: &Request) -> Result<()> {
        if let Some(GivenLayout::Made(given)) = &request.layout
            && *given.device() != self.device
        {
            return Err(BuildErrorKind::state("the given layout belongs to another device").into());
        }
        Ok(())
    }
}
