//! A command pool, and the command buffers that are recorded from it.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::VulkanError;

use crate::device::Gpu;

type Result<T = ()> = std::result::Result<T, VulkanError>;

pub(crate) struct CommandBuffers {
    pool: vk::CommandPool,
    pub(super) family: u32,
    usage: vk::CommandBufferUsageFlags,
    /// All that were ever allocated from the pool. The first `begun` are in use.
    allocated: Vec<vk::CommandBuffer>,
    begun: usize,
    /// In the order in which they run.
    pub(super) ended: Vec<vk::CommandBuffer>,
    /// A buffer could not be ended. Its commands are lost, so the later ones must not run either.
    failure: Option<VulkanError>,
    gpu: Arc<Gpu>,
}

impl CommandBuffers {
    /// For commands that are submitted once, unless they are `reusable`.
    pub(super) fn new(gpu: &Arc<Gpu>, family: u32, is_reusable: bool) -> Result<Self> {
        let mut info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let mut usage = vk::CommandBufferUsageFlags::SIMULTANEOUS_USE;
        if !is_reusable {
            info.flags = vk::CommandPoolCreateFlags::TRANSIENT;
            usage = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        }
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { gpu.raw().create_command_pool(&info, None) }
            .map_err(VulkanError::of("vkCreateCommandPool"))?;
        Ok(Self {
            pool,
            family,
            usage,
            allocated: Vec::new(),
            begun: 0,
            ended: Vec::new(),
            failure: None,
            gpu: gpu.clone(),
        })
    }

    pub(crate) fn begin(&mut self) -> Result<vk::CommandBuffer> {
        let device = self.gpu.raw();
        if self.begun == self.allocated.len() {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            // SAFETY: the pool is ours alone.
            let allocated = unsafe { device.allocate_command_buffers(&info) }
                .map_err(VulkanError::of("vkAllocateCommandBuffers"))?;
            self.allocated.extend(allocated);
        }
        let buffer = self.allocated[self.begun];
        self.begun += 1;
        let info = vk::CommandBufferBeginInfo::default().flags(self.usage);
        // SAFETY: the buffer is new, or its pool has been reset since it was last begun.
        unsafe { device.begin_command_buffer(buffer, &info) }
            .map_err(VulkanError::of("vkBeginCommandBuffer"))?;
        Ok(buffer)
    }

    /// Ends `buffer`, which is to run after those that have been ended already.
    ///
    /// # Safety
    ///
    /// It came from [`begin`](Self::begin), has not been ended, and has no pass open.
    pub(crate) unsafe fn end(&mut self, buffer: vk::CommandBuffer) -> Result {
        // SAFETY: the caller's promise.
        let ended = unsafe { self.gpu.raw().end_command_buffer(buffer) };
        self.ended.push(buffer);
        // Only the first failure is kept, and every later call reports it too.
        if self.failure.is_none() {
            self.failure = ended.err().map(VulkanError::of("vkEndCommandBuffer"));
        }
        match self.failure {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// How many have been begun.
    pub(super) fn count(&self) -> usize {
        self.begun
    }

    /// # Safety
    ///
    /// They never reached the queue, or the GPU is done with them.
    pub(super) unsafe fn reset(&mut self) -> Result {
        if self.begun > 0 {
            // SAFETY: the caller's promise.
            unsafe { self.gpu.raw().reset_command_pool(self.pool, Default::default()) }
                .map_err(VulkanError::of("vkResetCommandPool"))?;
        }
        self.begun = 0;
        self.ended.clear();
        self.failure = None;
        Ok(())
    }
}

impl Drop for CommandBuffers {
    fn drop(&mut self) {
        // SAFETY: the queue holds the owner of the buffers until the GPU is done with them.
        unsafe { self.gpu.raw().destroy_command_pool(self.pool, None) };
    }
}
