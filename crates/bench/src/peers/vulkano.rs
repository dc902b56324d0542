//! vulkano, with its automatic layouts, on a device of its own.

use std::sync::Arc;

use anyhow::{Context, Result};
use vulkano::VulkanLibrary;
use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage};
use vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use vulkano::command_buffer::{
    AutoCommandBufferBuilder, CommandBufferUsage, PrimaryCommandBufferAbstract,
};
use vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use vulkano::device::{Device, DeviceCreateInfo, DeviceFeatures, Queue, QueueCreateInfo};
use vulkano::format::Format;
use vulkano::instance::Instance;
use vulkano::memory::allocator::{AllocationCreateInfo, StandardMemoryAllocator};
use vulkano::pipeline::compute::ComputePipelineCreateInfo;
use vulkano::pipeline::graphics::GraphicsPipelineCreateInfo;
use vulkano::pipeline::graphics::color_blend::ColorBlendState;
use vulkano::pipeline::graphics::subpass::PipelineRenderingCreateInfo;
use vulkano::pipeline::graphics::vertex_input::{
    VertexInputAttributeDescription, VertexInputBindingDescription, VertexInputState,
};
use vulkano::pipeline::layout::PipelineDescriptorSetLayoutCreateInfo;
use vulkano::pipeline::{
    ComputePipeline, DynamicState, GraphicsPipeline, Pipeline, PipelineBindPoint, PipelineLayout,
    PipelineShaderStageCreateInfo,
};
use vulkano::shader::{ShaderModule, ShaderModuleCreateInfo};
use vulkano::sync::GpuFuture;

use super::{FRAGMENT, GROUP_SIZE, SAXPY, VERTEX};

pub(crate) struct Vulkano {
    device: Arc<Device>,
    queue: Arc<Queue>,
}

impl Vulkano {
    pub(crate) fn new(like: &ashpipe::Device) -> Result<Self> {
        let instance = Instance::new(VulkanLibrary::new()?, Default::default())?;
        let mut all = instance.enumerate_physical_devices()?;
        let physical = all
            .find(|physical| physical.properties().device_name == like.name())
            .context("vulkano lacks the device")?;
        let info = DeviceCreateInfo {
            queue_create_infos: vec![QueueCreateInfo {
                queue_family_index: like.queue_family(),
                ..Default::default()
            }],
            enabled_features: DeviceFeatures {
                dynamic_rendering: true,
                robust_buffer_access: true,
                ..DeviceFeatures::empty()
            },
            ..Default::default()
        };
        let (device, mut queues) = Device::new(physical, info)?;
        Ok(Self { device, queue: queues.next().context("no queue")? })
    }

    pub(crate) fn module(&self, words: &[u32]) -> Arc<ShaderModule> {
        // SAFETY: the project's shaders are valid.
        unsafe { ShaderModule::new(self.device.clone(), ShaderModuleCreateInfo::new(words)) }
            .unwrap()
    }

    fn layout(&self, stages: &[PipelineShaderStageCreateInfo]) -> Arc<PipelineLayout> {
        let info = PipelineDescriptorSetLayoutCreateInfo::from_stages(stages)
            .into_pipeline_layout_create_info(self.device.clone());
        PipelineLayout::new(self.device.clone(), info.unwrap()).unwrap()
    }

    pub(crate) fn compute(&self, saxpy: &Arc<ShaderModule>, bias: f32) -> Arc<ComputePipeline> {
        let values = [(0, GROUP_SIZE.into()), (1, bias.into())].into_iter().collect();
        let stage = PipelineShaderStageCreateInfo::new(
            saxpy.specialize(values).unwrap().entry_point("main").unwrap(),
        );
        let layout = self.layout(std::slice::from_ref(&stage));
        ComputePipeline::new(
            self.device.clone(),
            None,
            ComputePipelineCreateInfo::stage_layout(stage, layout),
        )
        .unwrap()
    }

    pub(crate) fn triangle(&self) -> Arc<GraphicsPipeline> {
        let stages = [&VERTEX, &FRAGMENT].map(|words| {
            PipelineShaderStageCreateInfo::new(self.module(words).entry_point("main").unwrap())
        });
        let attribute = |format, offset| VertexInputAttributeDescription {
            format,
            offset,
            ..Default::default()
        };
        let input = VertexInputState::new()
            .binding(0, VertexInputBindingDescription { stride: 20, ..Default::default() })
            .attribute(0, attribute(Format::R32G32_SFLOAT, 0))
            .attribute(1, attribute(Format::R32G32B32_SFLOAT, 8));
        let rendering = PipelineRenderingCreateInfo {
            color_attachment_formats: vec![Some(Format::R8G8B8A8_UNORM)],
            ..Default::default()
        };
        let layout = self.layout(&stages);
        let info = GraphicsPipelineCreateInfo {
            stages: stages.into_iter().collect(),
            vertex_input_state: Some(input),
            input_assembly_state: Some(Default::default()),
            viewport_state: Some(Default::default()),
            rasterization_state: Some(Default::default()),
            multisample_state: Some(Default::default()),
            color_blend_state: Some(ColorBlendState::with_attachment_states(1, Default::default())),
            dynamic_state: [DynamicState::Viewport, DynamicState::Scissor].into_iter().collect(),
            subpass: Some(rendering.into()),
            ..GraphicsPipelineCreateInfo::layout(layout)
        };
        GraphicsPipeline::new(self.device.clone(), None, info).unwrap()
    }

    /// Returns a job that dispatches saxpy once and waits for it.
    pub(crate) fn dispatcher(&self) -> impl FnMut() {
        let device = &self.device;
        let pipeline = self.compute(&self.module(&SAXPY), 0.5);
        let memory = Arc::new(StandardMemoryAllocator::new_default(device.clone()));
        let sets =
            Arc::new(StandardDescriptorSetAllocator::new(device.clone(), Default::default()));
        let pools =
            Arc::new(StandardCommandBufferAllocator::new(device.clone(), Default::default()));
        let info = BufferCreateInfo { usage: BufferUsage::STORAGE_BUFFER, ..Default::default() };
        let buffers = [0, 1].map(|_| {
            Buffer::new_slice::<f32>(
                memory.clone(),
                info.clone(),
                AllocationCreateInfo::default(),
                GROUP_SIZE.into(),
            )
            .unwrap()
        });
        move || {
            let layout = pipeline.layout();
            let writes = [0, 1].map(|binding| {
                WriteDescriptorSet::buffer(binding, buffers[binding as usize].clone())
            });
            let set = DescriptorSet::new(sets.clone(), layout.set_layouts()[0].clone(), writes, [])
                .unwrap();
            let mut commands = AutoCommandBufferBuilder::primary(
                pools.clone(),
                self.queue.queue_family_index(),
                CommandBufferUsage::OneTimeSubmit,
            )
            .unwrap();
            commands.bind_pipeline_compute(pipeline.clone()).unwrap();
            commands
                .bind_descriptor_sets(PipelineBindPoint::Compute, layout.clone(), 0, set)
                .unwrap();
            commands.push_constants(layout.clone(), 0, 3f32).unwrap();
            // SAFETY: saxpy stays within its buffers.
            unsafe { commands.dispatch([1, 1, 1]) }.unwrap();
            let running = commands.build().unwrap().execute(self.queue.clone()).unwrap();
            running.then_signal_fence_and_flush().unwrap().wait(None).unwrap();
        }
    }
}
