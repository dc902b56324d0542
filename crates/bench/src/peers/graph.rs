//! vk-graph, on a device of its own. It compiles graphics pipelines at the first draw, so only its
//! compute pipelines are compared.

use anyhow::{Result, ensure};
use ashpipe::{bytemuck, vk};
use vk_graph::Graph;
use vk_graph::driver::buffer::{Buffer, BufferInfo};
use vk_graph::driver::compute::{ComputePipeline, ComputePipelineInfo};
use vk_graph::driver::device::{Device, DeviceInfo};
use vk_graph::driver::shader::{Shader, SpecializationMap};
use vk_graph::driver::sync::AccessType;
use vk_graph::pool::hash::HashPool;

use super::{GROUP_SIZE, SAXPY};

pub(crate) struct VkGraph(Device);

impl VkGraph {
    pub(crate) fn new(like: &ashpipe::Device) -> Result<Self> {
        let device = Device::create(DeviceInfo::default())?;
        ensure!(
            device.physical.properties_v1_0.device_name == like.name(),
            "vk-graph chose another device"
        );
        Ok(Self(device))
    }

    pub(crate) fn compute(&self, bias: f32) -> ComputePipeline {
        let values = SpecializationMap::new(bytemuck::cast_slice(&[GROUP_SIZE, bias.to_bits()]))
            .constant(0, 0, 4)
            .constant(1, 4, 4);
        let shader = Shader::new_compute(SAXPY.as_slice()).specialization(values);
        ComputePipeline::create(&self.0, ComputePipelineInfo::default(), shader).unwrap()
    }

    /// Returns a job that dispatches saxpy once and waits for it.
    pub(crate) fn dispatcher(&self) -> impl FnMut() {
        let pipeline = self.compute(0.5);
        let mut pool = HashPool::new(&self.0);
        let info =
            BufferInfo::device_mem(4 * u64::from(GROUP_SIZE), vk::BufferUsageFlags::STORAGE_BUFFER);
        let buffers = [0, 1].map(|_| std::sync::Arc::new(Buffer::create(&self.0, info).unwrap()));
        move || {
            let mut graph = Graph::default();
            let [x, y] = buffers.each_ref().map(|buffer| graph.bind_resource(buffer));
            graph
                .begin_cmd()
                .bind_pipeline(&pipeline)
                .shader_resource_access(0, x, AccessType::ComputeShaderReadOther)
                .shader_resource_access(1, y, AccessType::ComputeShaderWrite)
                .record_cmd(|cmd| {
                    cmd.push_constants(0, &3f32.to_ne_bytes()).dispatch(1, 1, 1);
                });
            graph.finalize().queue_submit(&mut pool, 0, 0).unwrap().wait().unwrap();
        }
    }
}
