//! What one submission needs, from its recording until the GPU is done.

use std::any::Any;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::VulkanError;
use ashpipe_pipeline::Pipeline;
use foldhash::{HashMap, HashSet};

use super::sets::SubmissionSets;
use super::{Barriers, Tracker};
use crate::device::Gpu;

type Result<T = ()> = std::result::Result<T, VulkanError>;

/// It is shared, so that a thread can wait for it without holding the queue's locks.
pub(super) struct Fence {
    pub(super) raw: vk::Fence,
    gpu: Arc<Gpu>,
}

impl Fence {
    fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>> {
        // SAFETY: the default info is valid.
        let raw = unsafe { gpu.raw().create_fence(&Default::default(), None) }
            .map_err(VulkanError::of("vkCreateFence"))?;
        Ok(Arc::new(Self { raw, gpu: gpu.clone() }))
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: a submission holds its fence until it is done, and so does each waiter.
        unsafe { self.gpu.raw().destroy_fence(self.raw, None) };
    }
}

/// The command buffers of one submission, and all that they use. Once the GPU is done, it is
/// recycled for another. The public [`Submission`](crate::Submission) holds only its number.
pub(crate) struct SubmissionState {
    pub(crate) tracker: Tracker,
    pub(crate) barriers: Barriers,
    pub(crate) sets: SubmissionSets,
    pub(crate) pipelines: HashSet<Pipeline>,
    /// The recorded command buffers, in order.
    pub(crate) recorded: Vec<vk::CommandBuffer>,
    pub(super) fence: Arc<Fence>,
    /// Whatever else must outlive the commands, by address.
    kept: HashMap<usize, Arc<dyn Any + Send + Sync>>,
    pool: vk::CommandPool,
    /// All that were ever allocated from the pool. The first `begun` are in use.
    buffers: Vec<vk::CommandBuffer>,
    begun: usize,
    /// A buffer could not be ended. Its commands are lost, so the later ones must not run either.
    failure: Option<VulkanError>,
    gpu: Arc<Gpu>,
}

impl SubmissionState {
    pub(super) fn new(gpu: &Arc<Gpu>, family: u32) -> Result<Box<Self>> {
        let fence = Fence::new(gpu)?;
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { gpu.raw().create_command_pool(&info, None) }
            .map_err(VulkanError::of("vkCreateCommandPool"))?;
        Ok(Box::new(Self {
            tracker: Tracker::default(),
            barriers: Barriers::default(),
            sets: SubmissionSets::default(),
            pipelines: HashSet::default(),
            recorded: Vec::new(),
            fence,
            kept: HashMap::default(),
            pool,
            buffers: Vec::new(),
            begun: 0,
            failure: None,
            gpu: gpu.clone(),
        }))
    }

    /// Begins a command buffer.
    pub(crate) fn begin(&mut self) -> Result<vk::CommandBuffer> {
        let device = self.gpu.raw();
        if self.begun == self.buffers.len() {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            // SAFETY: the pool is this submission's alone.
            let allocated = unsafe { device.allocate_command_buffers(&info) }
                .map_err(VulkanError::of("vkAllocateCommandBuffers"))?;
            self.buffers.extend(allocated);
        }
        let buffer = self.buffers[self.begun];
        self.begun += 1;
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffer is new, or its pool has been reset since it was last begun.
        unsafe { device.begin_command_buffer(buffer, &info) }
            .map_err(VulkanError::of("vkBeginCommandBuffer"))?;
        Ok(buffer)
    }

    /// Records the gathered barriers, if any, as the end of `buffer`.
    ///
    /// # Safety
    ///
    /// `buffer` came from [`begin`](Self::begin), has not been ended, and has no pass open.
    pub(crate) unsafe fn end(&mut self, buffer: vk::CommandBuffer) -> Result {
        // SAFETY: the caller's promise.
        let ended = unsafe { self.finish(buffer) };
        self.recorded.push(buffer);
        // Only the first failure is kept, and every later call reports it too.
        if self.failure.is_none() {
            self.failure = ended.err();
        }
        match self.failure {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// A command buffer with the gathered barriers, if there are any. It is not among the recorded
    /// ones, so a failure loses nothing.
    pub(super) fn prologue(&mut self) -> Result<Option<vk::CommandBuffer>> {
        if self.barriers.is_empty() {
            return Ok(None);
        }
        let buffer = self.begin()?;
        // SAFETY: the buffer has just been begun.
        unsafe { self.finish(buffer) }?;
        Ok(Some(buffer))
    }

    /// # Safety
    ///
    /// As for [`end`](Self::end).
    unsafe fn finish(&mut self, buffer: vk::CommandBuffer) -> Result {
        // SAFETY: the caller's promise, and the tracker holds the images.
        unsafe {
            self.barriers.record(self.gpu.raw(), buffer);
            self.gpu.raw().end_command_buffer(buffer).map_err(VulkanError::of("vkEndCommandBuffer"))
        }
    }

    /// Holds `object` until the GPU is done with the commands.
    #[inline]
    pub(crate) fn keep<T: Any + Send + Sync>(&mut self, object: &Arc<T>) {
        self.kept.entry(Arc::as_ptr(object).addr()).or_insert_with(|| object.clone());
    }

    /// Lets go of all that the commands used, and makes the submission ready to record again.
    ///
    /// # Safety
    ///
    /// It never reached the queue, or the GPU is done with it.
    pub(super) unsafe fn recycle(&mut self) -> Result {
        let device = self.gpu.raw();
        // SAFETY: the caller's promise.
        unsafe { device.reset_command_pool(self.pool, Default::default()) }
            .map_err(VulkanError::of("vkResetCommandPool"))?;
        match Arc::get_mut(&mut self.fence) {
            // SAFETY: as above, and no thread is waiting for it.
            Some(fence) => unsafe { device.reset_fences(&[fence.raw]) }
                .map_err(VulkanError::of("vkResetFences"))?,
            // Another thread may still be waiting for it, and would miss the signal after a reset.
            None => self.fence = Fence::new(&self.gpu)?,
        }
        self.begun = 0;
        self.failure = None;
        self.barriers = Barriers::default();
        self.recorded.clear();
        // SAFETY: the caller's promise.
        unsafe { self.sets.give_back(&self.gpu) };
        self.pipelines.clear();
        self.kept.clear();
        self.tracker.clear();
        Ok(())
    }
}

impl Drop for SubmissionState {
    fn drop(&mut self) {
        // SAFETY: the queue holds each submission until the GPU is done with it.
        unsafe {
            self.gpu.raw().destroy_command_pool(self.pool, None);
            self.sets.give_back(&self.gpu);
        }
    }
}
