//! Dispatching saxpy.

use ashpipe::ash::Device;
use ashpipe::vk::{self, PipelineStageFlags2 as Stages};

use super::queue::Queue;
use super::{COMPUTE, Pipeline, Program, STORAGE};

/// Records and submits saxpy. Each dispatch writes a descriptor set of its own.
pub(crate) struct Dispatcher<'d> {
    device: &'d Device,
    queue: Queue<'d>,
    pipeline: Pipeline<'d>,
    program: Program<'d>,
    pool: vk::DescriptorPool,
    sets: Vec<vk::DescriptorSet>,
}

impl<'d> Dispatcher<'d> {
    pub(crate) fn new(owner: &'d ashpipe::Device, dispatches: u32) -> Self {
        let device = owner.raw();
        let program = Program::saxpy(device);
        let sizes = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: 2 * dispatches }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(dispatches).pool_sizes(&sizes);
        // SAFETY: the info is valid.
        let pool = unsafe { device.create_descriptor_pool(&info, None) }.unwrap();
        let pipeline = program.compute(0.5);
        let mut dispatcher =
            Self { device, queue: Queue::new(owner), pipeline, program, pool, sets: Vec::new() };
        dispatcher.allocate_sets(dispatches);
        dispatcher
    }

    /// Builds saxpy anew from its words, and returns what that replaces. The sets must be free.
    pub(crate) fn rebuild(&mut self) -> (Pipeline<'d>, Program<'d>) {
        let program = std::mem::replace(&mut self.program, Program::saxpy(self.device));
        let pipeline = std::mem::replace(&mut self.pipeline, self.program.compute(0.5));
        (pipeline, program)
    }

    /// Allocates all the sets that its pool was made for, in one call.
    pub(crate) fn allocate_sets(&mut self, count: u32) {
        let layouts = vec![self.program.set; count as usize];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pool)
            .set_layouts(&layouts);
        // SAFETY: the pool is ours alone.
        self.sets = unsafe { self.device.allocate_descriptor_sets(&info) }.unwrap();
    }

    pub(crate) fn free_sets(&mut self) {
        self.sets.clear();
        // SAFETY: the last submission has been waited for.
        unsafe { self.device.reset_descriptor_pool(self.pool, Default::default()) }.unwrap();
    }

    /// Begins the command buffer, and records one dispatch for each set, with barriers in between.
    /// Each reads the next `size` bytes of `x`, and writes to `y`.
    pub(crate) fn record(&mut self, x: vk::Buffer, y: vk::Buffer, size: u64) {
        let device = self.device;
        let commands = self.queue.begin();
        let layout = self.program.layout;
        let point = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the last submission has been waited for, and the buffers suit the shader.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline.1);
            for (index, &set) in self.sets.iter().enumerate() {
                let infos = [
                    [vk::DescriptorBufferInfo {
                        buffer: x,
                        offset: index as u64 * size,
                        range: size,
                    }],
                    [vk::DescriptorBufferInfo { buffer: y, offset: 0, range: size }],
                ];
                let write = |binding| {
                    vk::WriteDescriptorSet::default()
                        .dst_set(set)
                        .dst_binding(binding)
                        .descriptor_type(STORAGE)
                        .buffer_info(&infos[binding as usize])
                };
                device.update_descriptor_sets(&[write(0), write(1)], &[]);
                if index > 0 {
                    self.queue.barrier(Stages::COMPUTE_SHADER, Stages::COMPUTE_SHADER);
                }
                device.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[]);
                device.cmd_push_constants(commands, layout, COMPUTE, 0, &3f32.to_ne_bytes());
                device.cmd_dispatch(commands, 1, 1, 1);
            }
        }
    }

    /// Submits what was recorded, and waits until the host can read the result.
    pub(crate) fn submit(&mut self) {
        self.queue.barrier(Stages::COMPUTE_SHADER, Stages::HOST);
        self.queue.submit();
    }
}

impl Drop for Dispatcher<'_> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and every submission has been waited for.
        unsafe { self.device.destroy_descriptor_pool(self.pool, None) };
    }
}
