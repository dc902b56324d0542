//! One command buffer, which is recorded, submitted and waited for.

use ashpipe::vk;

pub(super) struct Queue<'d> {
    owner: &'d ashpipe::Device,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
}

impl<'d> Queue<'d> {
    pub(super) fn new(owner: &'d ashpipe::Device) -> Self {
        let device = owner.raw();
        // SAFETY: the infos are valid.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(owner.queue_family());
            let pool = device.create_command_pool(&info, None).unwrap();
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap()[0];
            let fence = device.create_fence(&Default::default(), None).unwrap();
            Self { owner, pool, commands, fence }
        }
    }

    pub(super) fn begin(&mut self) -> vk::CommandBuffer {
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the last submission has been waited for.
        unsafe { self.owner.raw().begin_command_buffer(self.commands, &once) }.unwrap();
        self.commands
    }

    /// Orders what was written in `after` before all that is done in `before`.
    pub(super) fn barrier(&self, after: vk::PipelineStageFlags2, before: vk::PipelineStageFlags2) {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(after)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(before)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        let info = vk::DependencyInfo::default().memory_barriers(&barriers);
        // SAFETY: the command buffer is recording.
        unsafe { self.owner.raw().cmd_pipeline_barrier2(self.commands, &info) };
    }

    /// Submits what was recorded, and waits for it.
    pub(super) fn submit(&mut self) {
        let device = self.owner.raw();
        let commands = [self.commands];
        let submits = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the command buffer is recording, and all is reset only once it has run.
        unsafe {
            device.end_command_buffer(self.commands).unwrap();
            self.owner
                .with_queue(|queue| device.queue_submit(queue, &submits, self.fence))
                .unwrap();
            device.wait_for_fences(&[self.fence], true, u64::MAX).unwrap();
            device.reset_fences(&[self.fence]).unwrap();
            device.reset_command_pool(self.pool, Default::default()).unwrap();
        }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: these are ours, and every submission has been waited for.
        unsafe {
            self.owner.raw().destroy_fence(self.fence, None);
            self.owner.raw().destroy_command_pool(self.pool, None);
        }
    }
}
