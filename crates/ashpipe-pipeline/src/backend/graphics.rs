//! Graphics state as Vulkan takes it.

use ash::vk::{
    self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Part,
    ImageAspectFlags as Aspect,
};
use smallvec::SmallVec;

use crate::GraphicsState;
use crate::state::{Multisample, Output, Raster, Tests};

pub(super) const WHOLE: Part = Part::from_raw(0b1111);

/// Calls `then` with a create info that has the state of `parts`, and with the attachment formats.
pub(super) fn with_info<R>(
    graphics: &GraphicsState,
    parts: Part,
    then: impl FnOnce(vk::GraphicsPipelineCreateInfo, vk::PipelineRenderingCreateInfo) -> R,
) -> R {
    let GraphicsState { state, vertex } = graphics;
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(vertex.bindings())
        .vertex_attribute_descriptions(vertex.attributes());
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(state.assembly.topology.unwrap_or_default())
        .primitive_restart_enable(state.assembly.restarts);
    let tessellation = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(state.raster.patch_points);
    let count = |counted| if state.is_dynamic(counted) { 0 } else { state.raster.viewports };
    let viewports = vk::PipelineViewportStateCreateInfo::default()
        .viewport_count(count(Dynamic::VIEWPORT_WITH_COUNT))
        .scissor_count(count(Dynamic::SCISSOR_WITH_COUNT));
    let mask = [state.multisample.mask as u32, (state.multisample.mask >> 32) as u32];
    let attachments: SmallVec<[_; 8]> =
        state.output.colors.iter().map(|target| target.raw()).collect();
    let formats: SmallVec<[_; 8]> = graphics.color_formats().collect();
    let (raster, multisample) = (raster(&state.raster), multisample(&state.multisample, &mask));
    let (tests, blend) = (tests(&state.tests), blend(&state.output, &attachments));
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&state.dynamic);

    let mut info = vk::GraphicsPipelineCreateInfo::default().dynamic_state(&dynamic);
    let mut rendering = vk::PipelineRenderingCreateInfo::default().view_mask(state.view_mask);
    if parts.contains(Part::VERTEX_INPUT_INTERFACE) && state.assembly.topology.is_some() {
        info = info.vertex_input_state(&input).input_assembly_state(&assembly);
    }
    if parts.contains(Part::PRE_RASTERIZATION_SHADERS) {
        info = info.viewport_state(&viewports).rasterization_state(&raster);
        if state.raster.patch_points > 0 {
            info = info.tessellation_state(&tessellation);
        }
    }
    if parts.contains(Part::FRAGMENT_SHADER) {
        info = info.multisample_state(&multisample).depth_stencil_state(&tests);
    }
    if parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE) {
        info = info.multisample_state(&multisample).color_blend_state(&blend);
        rendering = rendering
            .color_attachment_formats(&formats)
            .depth_attachment_format(state.format_with(Aspect::DEPTH))
            .stencil_attachment_format(state.format_with(Aspect::STENCIL));
    }
    then(info, rendering)
}

fn raster(raster: &Raster) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(raster.clamps_depth)
        .rasterizer_discard_enable(raster.discards)
        .polygon_mode(raster.polygon_mode)
        .cull_mode(raster.cull)
        .front_face(raster.front_face)
        .depth_bias_enable(raster.has_bias)
        .depth_bias_constant_factor(raster.bias[0].0)
        .depth_bias_clamp(raster.bias[1].0)
        .depth_bias_slope_factor(raster.bias[2].0)
        .line_width(raster.line_width.0)
}

fn multisample<'a>(
    multisample: &Multisample,
    mask: &'a [u32; 2],
) -> vk::PipelineMultisampleStateCreateInfo<'a> {
    vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(multisample.samples)
        .sample_shading_enable(multisample.shading.is_some())
        .min_sample_shading(multisample.shading.unwrap_or_default().0)
        .sample_mask(if multisample.mask == u64::MAX { &[] } else { mask })
        .alpha_to_coverage_enable(multisample.alpha_to_coverage)
        .alpha_to_one_enable(multisample.alpha_to_one)
}

fn tests(tests: &Tests) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let face =
        |index: usize| tests.stencil.as_ref().map(|faces| faces[index].raw()).unwrap_or_default();
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(tests.tests_depth)
        .depth_write_enable(tests.writes_depth)
        .depth_compare_op(tests.compare)
        .depth_bounds_test_enable(tests.tests_bounds)
        .min_depth_bounds(tests.bounds[0].0)
        .max_depth_bounds(tests.bounds[1].0)
        .stencil_test_enable(tests.tests_stencil)
        .front(face(0))
        .back(face(1))
}

fn blend<'a>(
    output: &Output,
    attachments: &'a [vk::PipelineColorBlendAttachmentState],
) -> vk::PipelineColorBlendStateCreateInfo<'a> {
    vk::PipelineColorBlendStateCreateInfo::default()
        .attachments(attachments)
        .logic_op_enable(output.has_logic_op)
        .logic_op(output.logic_op)
        .blend_constants(output.blend_constants.map(|constant| constant.0))
}
