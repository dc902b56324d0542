//! The commands that give each dynamic state its value.

use ash::vk::{self, DynamicState as Dynamic, StencilFaceFlags as Faces};
use ashpipe_layout::VertexLayout;
use ashpipe_layout::plain::Float;

use super::Setting;
use crate::state::{AdvancedBlend, Blend, GraphicsState, State, StencilFaces};

/// Adds the commands that set `dynamic` to what it is in `graphics`. Vulkan takes no empty list, so
/// there may be none.
#[rustfmt::skip]
pub(super) fn add(dynamic: Dynamic, graphics: &GraphicsState, settings: &mut Vec<Setting>) {
    use Setting::*;
    let state = &graphics.state;
    let State { assembly, tessellation, raster, multisample, depth_stencil: tests, output, .. } = state;
    let extended = state.extended();
    let bias = raster.bias;
    let locations = &extended.sample_locations;
    let has_colors = !output.colors.is_empty();
    settings.push(match dynamic {
        Dynamic::VERTEX_INPUT_EXT => vertex_input(graphics.vertex_layout()),
        Dynamic::PRIMITIVE_TOPOLOGY => Topology(assembly.topology.unwrap_or_default()),
        Dynamic::PRIMITIVE_RESTART_ENABLE => PrimitiveRestart(assembly.restarts),
        // With no tessellation the count is 0, which Vulkan refuses even then.
        Dynamic::PATCH_CONTROL_POINTS_EXT => PatchPoints(tessellation.patch_points.max(1)),
        Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT => DomainOrigin(tessellation.origin),
        Dynamic::RASTERIZATION_STREAM_EXT => Stream(extended.vertices.stream),

        Dynamic::RASTERIZER_DISCARD_ENABLE => Discard(raster.discards),
        Dynamic::POLYGON_MODE_EXT => PolygonMode(raster.polygon_mode),
        Dynamic::CULL_MODE => CullMode(raster.cull),
        Dynamic::FRONT_FACE => FrontFace(raster.front_face),
        Dynamic::LINE_WIDTH => LineWidth(raster.line_width.0),
        Dynamic::LINE_RASTERIZATION_MODE_EXT => LineMode(extended.lines.mode),
        Dynamic::LINE_STIPPLE_ENABLE_EXT => StippleEnable(extended.lines.is_stippled),
        Dynamic::LINE_STIPPLE_KHR => Stipple { factor: extended.lines.factor, pattern: extended.lines.pattern },
        Dynamic::PROVOKING_VERTEX_MODE_EXT => ProvokingVertex(extended.vertices.provoking),
        Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT => ConservativeMode(extended.conservative.mode),
        Dynamic::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT => ExtraSize(extended.conservative.extra_size.0),
        Dynamic::DEPTH_CLAMP_ENABLE_EXT => DepthClamp(raster.clamps_depth),
        Dynamic::DEPTH_CLIP_ENABLE_EXT => DepthClip(extended.clipping.clips_depth.unwrap_or(!raster.clamps_depth)),
        Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT => NegativeOneToOne(extended.clipping.is_negative_one_to_one),
        Dynamic::DEPTH_BIAS_ENABLE => DepthBiasEnable(raster.has_bias),
        Dynamic::DEPTH_BIAS => DepthBias { constant: bias.constant.0, clamp: bias.clamp.0, slope: bias.slope.0 },
        Dynamic::FRAGMENT_SHADING_RATE_KHR => ShadingRate(extended.shading_rate.extent(), extended.shading_rate.combiners),

        Dynamic::RASTERIZATION_SAMPLES_EXT => Samples(multisample.samples),
        Dynamic::SAMPLE_MASK_EXT => SampleMask(masked_samples(state), multisample.mask_words()),
        Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT => AlphaToCoverage(multisample.alpha_to_coverage),
        Dynamic::ALPHA_TO_ONE_ENABLE_EXT => AlphaToOne(multisample.alpha_to_one),
        Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT => SampleLocationsEnable(locations.is_on),
        Dynamic::SAMPLE_LOCATIONS_EXT if !locations.points.is_empty() => SampleLocations(locations.clone(), locations.raw_points()),

        Dynamic::DEPTH_TEST_ENABLE => DepthTest(tests.tests_depth),
        Dynamic::DEPTH_WRITE_ENABLE => DepthWrite(tests.writes_depth),
        Dynamic::DEPTH_COMPARE_OP => DepthCompare(tests.compare),
        Dynamic::DEPTH_BOUNDS_TEST_ENABLE => BoundsTest(tests.tests_bounds),
        Dynamic::DEPTH_BOUNDS => Bounds { min: tests.min_bound.0, max: tests.max_bound.0 },
        Dynamic::STENCIL_TEST_ENABLE => StencilTest(tests.tests_stencil),
        Dynamic::STENCIL_OP => return add_faces(state, settings, StencilOps),
        Dynamic::STENCIL_COMPARE_MASK => return add_faces(state, settings, |faces, own| StencilCompareMask(faces, own.compare_mask)),
        Dynamic::STENCIL_WRITE_MASK => return add_faces(state, settings, |faces, own| StencilWriteMask(faces, own.write_mask)),
        Dynamic::STENCIL_REFERENCE => return add_faces(state, settings, |faces, own| StencilReference(faces, own.reference)),

        Dynamic::LOGIC_OP_ENABLE_EXT => LogicOpEnable(output.has_logic_op),
        Dynamic::LOGIC_OP_EXT => LogicOp(output.logic_op),
        Dynamic::BLEND_CONSTANTS => BlendConstants(output.blend_constants.map(|Float(constant)| constant)),
        Dynamic::COLOR_WRITE_ENABLE_EXT => write_enables(state),
        Dynamic::COLOR_WRITE_MASK_EXT if has_colors => WriteMasks(output.colors.iter().map(|target| target.mask).collect()),
        Dynamic::COLOR_BLEND_ENABLE_EXT if has_colors => BlendEnables(output.colors.iter().map(|target| target.blend.is_some().into()).collect()),
        Dynamic::COLOR_BLEND_EQUATION_EXT if has_colors => return add_equations(state, settings),
        Dynamic::COLOR_BLEND_ADVANCED_EXT => return add_advanced(state, settings),
        _ => return,
    });
}

fn vertex_input(layout: &VertexLayout) -> Setting {
    let mut bindings = Vec::new();
    for binding in layout.bindings() {
        let described = vk::VertexInputBindingDescription2EXT::default()
            .binding(binding.binding)
            .stride(binding.stride)
            .input_rate(binding.input_rate)
            .divisor(layout.divisor(binding.binding));
        bindings.push(described);
    }
    let mut attributes = Vec::new();
    for attribute in layout.attributes() {
        let described = vk::VertexInputAttributeDescription2EXT::default()
            .location(attribute.location)
            .binding(attribute.binding)
            .format(attribute.format)
            .offset(attribute.offset);
        attributes.push(described);
    }
    Setting::VertexInput(bindings, attributes)
}

/// The mask must cover whatever count the caller sets.
fn masked_samples(state: &State) -> vk::SampleCountFlags {
    if state.dynamic.has(Dynamic::RASTERIZATION_SAMPLES_EXT) {
        return vk::SampleCountFlags::TYPE_64;
    }
    state.multisample.samples
}

fn add_faces(
    state: &State,
    settings: &mut Vec<Setting>,
    setting: fn(Faces, vk::StencilOpState) -> Setting,
) {
    let StencilFaces { front, back } =
        state.depth_stencil.stencil.as_deref().cloned().unwrap_or_default();
    if front == back {
        settings.push(setting(Faces::FRONT_AND_BACK, front.raw()));
    } else {
        settings.push(setting(Faces::FRONT, front.raw()));
        settings.push(setting(Faces::BACK, back.raw()));
    }
}

/// This one is demanded with no targets too.
fn write_enables(state: &State) -> Setting {
    let mut enables = state.output.raw_write_enables().to_vec();
    enables.resize(enables.len().max(1), vk::TRUE);
    Setting::WriteEnables(enables)
}

/// Adds those of the targets that have no advanced blend.
fn add_equations(state: &State, settings: &mut Vec<Setting>) {
    let attachments = state.output.raw_attachments();
    if !state.output.has_advanced_blend() {
        return settings
            .push(Setting::BlendEquations(0, attachments.iter().map(equation).collect()));
    }
    for (index, (target, attachment)) in (0..).zip(state.output.colors.iter().zip(&attachments)) {
        if !target.blend.is_some_and(|blend| blend.is_advanced()) {
            settings.push(Setting::BlendEquations(index, vec![equation(attachment)]));
        }
    }
}

fn add_advanced(state: &State, settings: &mut Vec<Setting>) {
    for (index, target) in (0..).zip(&state.output.colors) {
        if let Some(blend) = target.blend.filter(Blend::is_advanced) {
            settings.push(advanced(index, blend.color.op, state.extended().advanced_blend));
        }
    }
}

pub(super) fn advanced(target: u32, op: vk::BlendOp, settings: AdvancedBlend) -> Setting {
    let blend = vk::ColorBlendAdvancedEXT::default()
        .advanced_blend_op(op)
        .src_premultiplied(settings.is_source_premultiplied)
        .dst_premultiplied(settings.is_target_premultiplied)
        .blend_overlap(settings.overlap);
    Setting::BlendAdvanced(target, blend)
}

fn equation(attachment: &vk::PipelineColorBlendAttachmentState) -> vk::ColorBlendEquationEXT {
    vk::ColorBlendEquationEXT {
        src_color_blend_factor: attachment.src_color_blend_factor,
        dst_color_blend_factor: attachment.dst_color_blend_factor,
        color_blend_op: attachment.color_blend_op,
        src_alpha_blend_factor: attachment.src_alpha_blend_factor,
        dst_alpha_blend_factor: attachment.dst_alpha_blend_factor,
        alpha_blend_op: attachment.alpha_blend_op,
    }
}
