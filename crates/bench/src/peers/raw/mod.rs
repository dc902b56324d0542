//! Raw ash with hand-written layouts, on ashpipe's own device.

mod dispatch;
mod draw;
mod queue;

use ashpipe::ash::Device;
use ashpipe::bytemuck;
use ashpipe::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags as Flags};

pub(crate) use self::dispatch::Dispatcher;
pub(crate) use self::draw::Painter;
use super::{FRAGMENT, GROUP_SIZE, SAXPY, VERTEX};

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub(crate) struct Pipeline<'d>(&'d Device, vk::Pipeline);

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // SAFETY: the pipeline is ours, and every submission has been waited for.
        unsafe { self.0.destroy_pipeline(self.1, None) };
    }
}

/// Modules and layouts.
pub(crate) struct Program<'d> {
    device: &'d Device,
    modules: [vk::ShaderModule; 2],
    set: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
}

impl<'d> Program<'d> {
    pub(crate) fn saxpy(device: &'d Device) -> Self {
        let binding = |binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(COMPUTE)
        };
        let push = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: 4 }];
        // SAFETY: the infos are valid, and are what the shader declares.
        unsafe {
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&SAXPY), None)
                .unwrap();
            let set = device
                .create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&[0, 1].map(binding)),
                    None,
                )
                .unwrap();
            let layout = device
                .create_pipeline_layout(
                    &vk::PipelineLayoutCreateInfo::default()
                        .set_layouts(&[set])
                        .push_constant_ranges(&push),
                    None,
                )
                .unwrap();
            Self { device, modules: [module, vk::ShaderModule::null()], set, layout }
        }
    }

    pub(crate) fn triangle(device: &'d Device) -> Self {
        // SAFETY: the infos are valid, and the shaders declare no resources.
        unsafe {
            let modules = [&VERTEX, &FRAGMENT].map(|words| {
                device
                    .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
                    .unwrap()
            });
            let layout = device.create_pipeline_layout(&Default::default(), None).unwrap();
            Self { device, modules, set: vk::DescriptorSetLayout::null(), layout }
        }
    }

    pub(crate) fn compute(&self, bias: f32) -> Pipeline<'d> {
        let data = [GROUP_SIZE, bias.to_bits()];
        let entries = [0, 1].map(|id| vk::SpecializationMapEntry {
            constant_id: id,
            offset: id * 4,
            size: 4,
        });
        let values = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(&data));
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(COMPUTE)
            .module(self.modules[0])
            .name(c"main")
            .specialization_info(&values);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: this is saxpy, with its layout and its constants.
        Pipeline(
            self.device,
            unsafe {
                self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
            }
            .unwrap()[0],
        )
    }

    /// The triangle, or one library of it, blended by a constant if it is given one.
    pub(crate) fn graphics(&self, blend_constant: Option<f32>, part: Option<Part>) -> Pipeline<'d> {
        let stage = |stage, module| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
        };
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, self.modules[0]),
            stage(vk::ShaderStageFlags::FRAGMENT, self.modules[1]),
        ];
        let stages = match part {
            None => &stages[..],
            Some(Part::PRE_RASTERIZATION_SHADERS) => &stages[..1],
            Some(Part::FRAGMENT_SHADER) => &stages[1..],
            Some(_) => &[],
        };
        let bindings = [vk::VertexInputBindingDescription::default().stride(20)];
        let attributes = [
            vk::VertexInputAttributeDescription {
                location: 0,
                binding: 0,
                format: vk::Format::R32G32_SFLOAT,
                offset: 0,
            },
            vk::VertexInputAttributeDescription {
                location: 1,
                binding: 0,
                format: vk::Format::R32G32B32_SFLOAT,
                offset: 8,
            },
        ];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let targets = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)
            .blend_enable(blend_constant.is_some())
            .src_color_blend_factor(vk::BlendFactor::CONSTANT_COLOR)
            .src_alpha_blend_factor(vk::BlendFactor::CONSTANT_COLOR)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&targets)
            .blend_constants([blend_constant.unwrap_or(0.0); 4]);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&[vk::Format::R8G8B8A8_UNORM]);
        let tests = Default::default();
        let mut library =
            vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part.unwrap_or_default());
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewports)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&tests)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut rendering);
        self.create(match part {
            Some(_) => info
                .flags(Flags::LIBRARY_KHR | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT)
                .push_next(&mut library),
            None => info,
        })
    }

    pub(crate) fn link(&self, parts: [&Pipeline; 4]) -> Pipeline<'d> {
        let parts = parts.map(|part| part.1);
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&parts);
        self.create(
            vk::GraphicsPipelineCreateInfo::default().layout(self.layout).push_next(&mut libraries),
        )
    }

    fn create(&self, info: vk::GraphicsPipelineCreateInfo) -> Pipeline<'d> {
        // SAFETY: both callers describe the triangle, and libraries are made only where they exist.
        Pipeline(
            self.device,
            unsafe {
                self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
            }
            .unwrap()[0],
        )
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: these are ours or null, and nothing is being made or recorded with them.
        unsafe {
            self.modules.iter().for_each(|&module| self.device.destroy_shader_module(module, None));
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_set_layout(self.set, None);
        }
    }
}
