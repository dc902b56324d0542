//! One submission, from just before the driver has it until the GPU is done.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::VulkanError;
use smallvec::SmallVec;

use super::barriers;
use super::buffers::CommandBuffers;
use super::idle::Footprint;
use super::ledger::Ledger;
use super::record::Record;
use super::resources::Resources;
use super::staging::Stager;
use super::uploads::Uploads;
use crate::Result;
use crate::device::Gpu;
use crate::resource::{Object, TableLease};
use crate::track::Barrier;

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
    /// What goes ahead of the work: the uploads, and the barriers against earlier submissions.
    preamble: CommandBuffers,
    /// The buffer of the preamble that is open for barriers.
    open: Option<vk::CommandBuffer>,
    barrier: Barrier,
    ledger: Ledger,
    uploaded: Resources,
    /// The members of groups that the preamble orders.
    members: Vec<Arc<Object>>,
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
            preamble: CommandBuffers::new(gpu, family, false)?,
            open: None,
            barrier: Barrier::default(),
            ledger: Ledger::default(),
            uploaded: Resources::new(gpu),
            members: Vec::new(),
            stager: Stager::default(),
            work: Work::None,
            size: 0,
            footprint: Footprint::default(),
            gpu: gpu.clone(),
        }))
    }

    /// Enters the uploads and then the `record` in the histories, as submission `serial`, and
    /// records the preamble. Then it must [depart](Self::depart), or be [cancelled](Self::cancel).
    pub(super) fn prepare(
        &mut self,
        serial: u64,
        completed: u64,
        uploads: &Uploads,
        record: Option<&Record>,
    ) -> Result {
        self.ledger.open(serial, completed);
        if !uploads.is_empty() {
            self.prepare_uploads(uploads)?;
        }
        if let Some(Record { resources, .. }) = record {
            // Each has a barrier of its own, as two of them may change one image's layout in turn.
            for read in &resources.group_reads {
                let members = self.ledger.enter_group(read, &mut self.barrier)?;
                self.record_barrier(&members)?;
                self.members.extend(members);
            }
            self.ledger.enter(resources, &mut self.barrier)?;
            self.record_barrier(&resources.objects)?;
        }
        self.end_open()
    }

    fn prepare_uploads(&mut self, uploads: &Uploads) -> Result {
        let copies = self.preamble.begin()?;
        // SAFETY: the buffer has just been begun, and the flight holds both it and the resources.
        unsafe { uploads.record(self.gpu.raw(), copies, &mut self.uploaded) }?;
        self.uploaded.finish();
        self.ledger.enter(&self.uploaded, &mut self.barrier)?;

        // What the copies must wait for is known only now, so that takes a buffer in front of them.
        let objects = std::mem::take(&mut self.uploaded.objects);
        let recorded = self.record_barrier(&objects);
        self.uploaded.objects = objects;
        recorded?;
        self.end_open()?;
        self.open = Some(copies);
        Ok(())
    }

    fn record_barrier(&mut self, objects: &[Arc<Object>]) -> Result {
        if self.barrier.is_empty() {
            return Ok(());
        }
        let buffer = match self.open {
            Some(buffer) => buffer,
            None => *self.open.insert(self.preamble.begin()?),
        };
        // SAFETY: the buffer is open, and a preamble has no passes.
        unsafe { barriers::record(self.gpu.raw(), buffer, &mut self.barrier, objects) };
        Ok(())
    }

    fn end_open(&mut self) -> Result {
        if let Some(buffer) = self.open.take() {
            // SAFETY: the buffer is open, and a preamble has no passes.
            unsafe { self.preamble.end(buffer) }?;
        }
        Ok(())
    }

    /// Submits the preamble, and the `record` that it was prepared for.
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
        let mut buffers = SmallVec::<[_; 8]>::from_slice(&self.preamble.ended);
        if let Some(record) = record {
            buffers.extend_from_slice(&record.buffers.ended);
        }
        let waits: SmallVec<[_; 1]> = self.ledger.semaphores().collect();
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
        self.size = self.ledger.close();
        self.stager = uploads.take_submitted();
        self.work = work;
    }

    /// Leaves the resources as they were before it was prepared.
    pub(super) fn cancel(mut self) {
        self.ledger.take_back();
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
        self.uploaded.clear();
        self.members.clear();
        self.stager.clear();
        is_reset
    }
}
