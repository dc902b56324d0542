//! Putting the blocks of graphics state together as Vulkan takes them.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, ImageAspectFlags as Aspect};
use smallvec::SmallVec;

use crate::request::Foreign;
use crate::state::{GraphicsState, Next, StateBlock};

pub(super) const ALL_PARTS: Part = Part::from_raw(0b1111);

/// Ends the chain of `$info` with the caller's, and puts before that each struct that is there.
/// ash's `push_next` writes only to the struct that it is given.
macro_rules! chain {
    ($info:ident, $callers:expr $(, $option:ident)*) => {
        $info.p_next = Next::pointer($callers);
        $(if let Some(extension) = &mut $option {
            $info = $info.push_next(extension);
        })*
    };
}

/// Calls `then` with a create info that has the state of `parts`, and the render pass or else the
/// formats of the targets. It points to locals, and so cannot be returned.
pub(super) fn with_info<R>(
    graphics: &GraphicsState,
    parts: Part,
    foreign: &Foreign,
    then: impl FnOnce(vk::GraphicsPipelineCreateInfo) -> R,
) -> R {
    let GraphicsState { state, vertex } = graphics;
    let extended = state.extended();
    let chains = &foreign.chains;

    let mut input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(vertex.bindings())
        .vertex_attribute_descriptions(vertex.attributes());
    let mut divisors = None;
    if !vertex.divisors().is_empty() {
        let info = vk::PipelineVertexInputDivisorStateCreateInfoKHR::default();
        divisors = Some(info.vertex_binding_divisors(vertex.divisors()));
    }
    chain!(input, chains.of(StateBlock::VertexInput), divisors);
    let mut assembly = state.assembly.raw();
    if let Some(assembly) = &mut assembly {
        assembly.p_next = Next::pointer(chains.of(StateBlock::InputAssembly));
    }

    let mut origin = state.tessellation.raw_origin();
    let mut tessellation = None;
    if let Some(mut info) = state.tessellation.raw() {
        chain!(info, chains.of(StateBlock::Tessellation), origin);
        tessellation = Some(info);
    }
    let mut viewports = state.raster.raw_viewports(&state.dynamic);
    let mut depth_range = extended.clipping.raw_range();
    chain!(viewports, chains.of(StateBlock::Viewport), depth_range);
    let mut raster = state.raster.raw();
    let mut conservative = extended.conservative.raw(&state.dynamic, chains);
    let mut lines = extended.lines.raw();
    let mut clip = extended.clipping.raw();
    let mut provoking = extended.vertices.raw_provoking();
    let mut stream = extended.vertices.raw_stream();
    chain!(
        raster,
        chains.of(StateBlock::Rasterization),
        conservative,
        lines,
        clip,
        provoking,
        stream
    );

    let sample_mask = state.multisample.mask_words();
    let mut multisample = state.multisample.raw(&sample_mask);
    let sample_points = extended.sample_locations.raw_points();
    let mut sample_locations = extended.sample_locations.raw(&sample_points);
    chain!(multisample, chains.of(StateBlock::Multisample), sample_locations);
    let mut depth_stencil = state.depth_stencil.raw();
    chain!(depth_stencil, chains.of(StateBlock::DepthStencil));

    let attachments = state.output.raw_attachments();
    let mut blend = state.output.raw(&attachments);
    let mut advanced = extended.advanced_blend.raw();
    let enables = state.output.raw_write_enables();
    let mut writes = None;
    if state.output.has_disabled_writes() {
        writes = Some(vk::PipelineColorWriteCreateInfoEXT::default().color_write_enables(&enables));
    }
    chain!(blend, chains.of(StateBlock::ColorBlend), advanced, writes);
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

    let mut shading_rate = None;
    if parts.intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER) {
        shading_rate = extended.shading_rate.raw();
    }
    let mut locations = extended.local_read.raw_locations();
    let mut inputs = extended.local_read.raw_inputs();
    chain!(info, chains.pipeline, shading_rate, locations, inputs);
    match foreign.render_pass {
        Some(pass) => then(info.render_pass(pass.raw).subpass(pass.subpass)),
        None => then(info.push_next(&mut rendering)),
    }
}
