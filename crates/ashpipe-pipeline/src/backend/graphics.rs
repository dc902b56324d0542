//! Putting the blocks of graphics state together as Vulkan takes them.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, ImageAspectFlags as Aspect};
use smallvec::SmallVec;

use crate::state::GraphicsState;

pub(super) const ALL_PARTS: Part = Part::from_raw(0b1111);

/// Calls `then` with a create info that has the state of `parts`, and with the attachment formats.
/// The infos point to locals, and so cannot be returned.
pub(super) fn with_info<R>(
    graphics: &GraphicsState,
    parts: Part,
    then: impl FnOnce(vk::GraphicsPipelineCreateInfo, vk::PipelineRenderingCreateInfo) -> R,
) -> R {
    let GraphicsState { state, vertex } = graphics;
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(vertex.bindings())
        .vertex_attribute_descriptions(vertex.attributes());
    let assembly = state.assembly.raw();
    let tessellation = state.tessellation.raw();
    let viewports = state.raster.raw_viewports(&state.dynamic);
    let raster = state.raster.raw();
    let sample_mask = state.multisample.mask_words();
    let multisample = state.multisample.raw(&sample_mask);
    let depth_stencil = state.depth_stencil.raw();
    let attachments = state.output.raw_attachments();
    let blend = state.output.raw(&attachments);
    let formats: SmallVec<[_; 8]> = graphics.color_formats().collect();
    let dynamic = state.dynamic.raw();

    let mut info = vk::GraphicsPipelineCreateInfo::default().dynamic_state(&dynamic);
    let mut rendering = vk::PipelineRenderingCreateInfo::default().view_mask(graphics.view_mask());
    if parts.contains(Part::VERTEX_INPUT_INTERFACE)
        && let Some(assembly) = &assembly
    {
        info = info.vertex_input_state(&input).input_assembly_state(assembly);
    }
    if parts.contains(Part::PRE_RASTERIZATION_SHADERS) {
        info = info.viewport_state(&viewports).rasterization_state(&raster);
        if let Some(tessellation) = &tessellation {
            info = info.tessellation_state(tessellation);
        }
    }
    if parts.contains(Part::FRAGMENT_SHADER) {
        info = info.multisample_state(&multisample).depth_stencil_state(&depth_stencil);
    }
    if parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE) {
        info = info.multisample_state(&multisample).color_blend_state(&blend);
        rendering = rendering
            .color_attachment_formats(&formats)
            .depth_attachment_format(state.output.format_with(Aspect::DEPTH))
            .stencil_attachment_format(state.output.format_with(Aspect::STENCIL));
    }
    then(info, rendering)
}
