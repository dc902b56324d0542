//! One submission, from just before the driver has it until the GPU is done.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::VulkanError;
use smallvec::SmallVec;

use super::idle::Footprint;
use super::preamble::Preamble;
use super::record::Record;
use super::resources::Resources;
use super::staging::Stager;
use super::uploads::Uploads;
use crate::device::Gpu;
use crate::resource::TableLease;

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
            stager: Stager::default(),
            work: Work::None,
            size: 0,
            footprint: Footprint::default(),
            gpu: gpu.clone(),
        }))
    }

    /// Submits the preamble, and the `record` that it was recorded for.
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
        if let Some(record) = record {
            buffers.extend_from_slice(&record.buffers.ended);
        }
        let waits: SmallVec<[_; 1]> = self.preamble.semaphores().collect();
        let stages =
            SmallVec::<[_; 1]>::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.len());
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&buffers)
            .signal_semaphores(signal.as_slice());
        // SAFETY: the caller's promise, and the fence is unsignalled.
        unsafe { self.gpu.raw().queue_submit(queue, &[info], self.fence.raw) }
            .map_err(VulkanError::of("vkQueueSubmit"))
    }

    /// Takes over all that was sent.
    pub(super) fn depart(&mut self, uploads: &mut Uploads, work: Work) {
        self.size = self.preamble.close();
        self.stager = uploads.take_submitted();
        self.work = work;
    }

    pub(super) fn take_work(&mut self) -> Work {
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
            self.preamble.reset().is_ok() && self.gpu.raw().reset_fences(&[self.fence.raw]).is_ok()
        };
        self.stager.clear();
        is_reset
    }
}
