//! One submission, from just before the driver has it until the GPU is done.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::VulkanError;
use smallvec::SmallVec;

use super::exchange::Semaphores;
use super::idle::Footprint;
use super::postamble::Postamble;
use super::preamble::Preamble;
use super::record::Record;
use super::resources::Resources;
use super::staging::Stager;
use super::uploads::Uploads;
use crate::device::Gpu;
use crate::resource::{Instanced, TableLease};

/// It is shared, so that a thread can wait for it without holding the queue's locks.
pub(super) struct Fence {
    pub(super) raw: vk::Fence,
    gpu: Arc<Gpu>,
}

impl Fence {
    fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>, VulkanError> {
        // SAFETY: the default info is valid.
        let raw = unsafe { gpu.raw().create_fence(&Default::default(), None) }
            .map_err(VulkanError::of("vkCreateFence"))?;
        Ok(Arc::new(Self { raw, gpu: gpu.clone() }))
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: a flight holds its fence until it is done, and so does each waiter.
        unsafe { self.gpu.raw().destroy_fence(self.raw, None) };
    }
}

/// The commands of a submission.
#[derive(Default)]
pub(crate) enum Work {
    /// It has only the gathered uploads.
    #[default]
    None,
    Once(Box<Record>),
    Again {
        record: Arc<Record>,
        _tables: Vec<TableLease>,
    },
}

impl Work {
    pub(super) fn resources(&self) -> Option<&Resources> {
        Some(&self.record()?.resources)
    }

    pub(super) fn record(&self) -> Option<&Record> {
        match self {
            Self::None => None,
            Self::Once(record) => Some(record),
            Self::Again { record, .. } => Some(record),
        }
    }
}

/// The public [`Submission`](crate::Submission) holds only its number.
pub(super) struct Flight {
    pub(super) fence: Arc<Fence>,
    pub(super) preamble: Preamble,
    pub(super) postamble: Postamble,
    /// What top levels held until this built them anew. Earlier submissions may still trace them.
    replaced: Vec<Instanced>,
    stager: Stager,
    work: Work,
    size: usize,
    footprint: Footprint,
    gpu: Arc<Gpu>,
}

impl Flight {
    pub(super) fn new(gpu: &Arc<Gpu>, family: u32) -> Result<Box<Self>, VulkanError> {
        Ok(Box::new(Self {
            fence: Fence::new(gpu)?,
            preamble: Preamble::new(gpu, family)?,
            postamble: Postamble::default(),
            replaced: Vec::new(),
            stager: Stager::default(),
            work: Work::None,
            size: 0,
            footprint: Footprint::default(),
            gpu: gpu.clone(),
        }))
    }

    /// Submits `record`, between the preamble and the postamble that were recorded for it.
    ///
    /// # Safety
    ///
    /// The caller has locked `queue`, and keeps the flight and the record until they are done.
    pub(super) unsafe fn send(
        &self,
        queue: vk::Queue,
        record: Option<&Record>,
        signal: Option<vk::Semaphore>,
    ) -> Result<(), VulkanError> {
        let mut buffers = SmallVec::<[_; 8]>::from_slice(self.preamble.buffers());
        let mut waits = Semaphores::binary(self.preamble.semaphores());
        let mut signals = Semaphores::binary(signal);
        if let Some(record) = record {
            buffers.extend_from_slice(&record.buffers.ended);
            waits.extend(&record.waits);
            signals.extend(&record.signals);
        }
        buffers.extend_from_slice(self.postamble.buffers());
        let stages =
            SmallVec::<[_; 1]>::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.raw.len());
        let mut info = vk::SubmitInfo::default()
            .wait_semaphores(&waits.raw)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&buffers)
            .signal_semaphores(&signals.raw);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&waits.values)
            .signal_semaphore_values(&signals.values);
        if waits.has_timeline || signals.has_timeline {
            info = info.push_next(&mut values);
        }
        // SAFETY: the caller's promise, and the fence is unsignalled.
        unsafe { self.gpu.raw().queue_submit(queue, &[info], self.fence.raw) }
            .map_err(VulkanError::of("vkQueueSubmit"))
    }

    /// Takes over all that was sent.
    pub(super) fn depart(&mut self, uploads: &mut Uploads, work: Work) {
        self.size = self.preamble.close();
        self.stager = uploads.take_submitted();
        if let Some(record) = work.record() {
            record.resources.mark_departures();
            for build in &record.builds {
                self.replaced.push(build.structure.note_build(&build.instanced));
            }
        }
        self.work = work;
    }

    /// Delivers what submission number `serial` has measured, and gives its work back.
    ///
    /// # Safety
    ///
    /// The GPU is done with it.
    pub(super) unsafe fn land(&mut self, serial: u64) -> Work {
        if let Some(record) = self.work.record()
            && record.queries.has_scopes()
        {
            // SAFETY: the caller's promise.
            unsafe { self.postamble.deliver(&record.queries, serial) };
        }
        self.replaced = Vec::new();
        std::mem::take(&mut self.work)
    }

    /// Lets go of all that it used. Returns whether it is fit to fly again.
    ///
    /// # Safety
    ///
    /// The GPU is done with it.
    pub(super) unsafe fn recycle(&mut self) -> bool {
        // Another thread may still be waiting for the fence, and would miss its signal after a reset.
        if Arc::get_mut(&mut self.fence).is_none() || !self.footprint.is_worth_keeping(self.size) {
            return false;
        }
        // SAFETY: the caller's promise, and no thread is waiting for the fence.
        let is_reset = unsafe {
            self.preamble.reset().is_ok()
                && self.postamble.reset()
                && self.gpu.raw().reset_fences(&[self.fence.raw]).is_ok()
        };
        self.stager.clear();
        is_reset
    }
}
