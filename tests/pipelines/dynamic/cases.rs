//! A value for each dynamic state, with the setter that it stands for.

use ashpipe::vk::{
    self, BlendFactor as Factor, BlendOp, ColorComponentFlags as Mask, CompareOp as Compare,
    CullModeFlags as Cull, LineRasterizationModeKHR as LineMode, PrimitiveTopology as Topology,
    SampleCountFlags as Samples, StencilOp,
};
use ashpipe::{
    AdvancedBlend, Blend, ColorTarget, PipelineBuilder, StateValue as V, StencilOps, VertexBuffer,
};

use crate::support::{RGBA, shader};

type Change = fn(PipelineBuilder) -> PipelineBuilder;

pub(super) struct Case {
    /// Gives the pipeline its colour target, and whatever else makes the state matter.
    pub(super) base: Change,
    /// Does the same, and gives the state `value`.
    pub(super) fixed: Change,
    pub(super) value: V,
    /// One that gives another picture.
    pub(super) other: V,
}

fn case(value: V, other: V, base: Change, fixed: Change) -> Case {
    Case { base, fixed, value, other }
}

fn plain(builder: PipelineBuilder) -> PipelineBuilder {
    builder.color_target(RGBA)
}

fn lines(builder: PipelineBuilder) -> PipelineBuilder {
    plain(builder).topology(Topology::LINE_LIST)
}

fn dashes(builder: PipelineBuilder) -> PipelineBuilder {
    lines(builder).line_mode(LineMode::BRESENHAM).line_stipple(1, 0x5555)
}

fn strips(builder: PipelineBuilder) -> PipelineBuilder {
    plain(builder).topology(Topology::TRIANGLE_STRIP)
}

fn patches(builder: PipelineBuilder) -> PipelineBuilder {
    plain(builder).stage(shader("patch.tesc")).stage(shader("pass.tese")).cull(Cull::BACK)
}

fn four(builder: PipelineBuilder) -> PipelineBuilder {
    plain(builder).samples(Samples::TYPE_4)
}

/// It passes where the stencil, which starts as 3, has the lowest bit of 1.
fn face() -> vk::StencilOpState {
    let face = vk::StencilOpState::default().compare_op(Compare::EQUAL).pass_op(StencilOp::INVERT);
    face.compare_mask(1).write_mask(0xff).reference(1)
}

fn stencil(builder: PipelineBuilder, face: vk::StencilOpState) -> PipelineBuilder {
    plain(builder).stencil(face, face)
}

fn blended(builder: PipelineBuilder, blend: Blend) -> PipelineBuilder {
    builder.color_target(ColorTarget::new(RGBA).blend(blend))
}

fn buffer(stride: u32) -> VertexBuffer {
    VertexBuffer::per_vertex().attribute("position").attribute("color").stride(stride)
}

const BY_CONSTANT: Blend = Blend::new(Factor::CONSTANT_COLOR, BlendOp::ADD, Factor::ZERO);
const CORNER: [[f32; 2]; 4] = [[0.0625; 2]; 4];

#[rustfmt::skip]
pub(super) fn all() -> Vec<Case> {
    use vk::ConservativeRasterizationModeEXT as Conservative;
    use vk::ProvokingVertexModeEXT as Provoking;
    use vk::TessellationDomainOrigin as Origin;
    let zero = StencilOps { compare: Compare::ALWAYS, pass: StencilOp::ZERO, ..StencilOps::default() };
    let never = StencilOps::default();
    const KEEP: [vk::FragmentShadingRateCombinerOpKHR; 2] = [vk::FragmentShadingRateCombinerOpKHR::KEEP; 2];
    let advanced = |op| V::ColorBlendAdvanced(vec![op], AdvancedBlend::new());
    vec![
        case(V::PrimitiveTopology(Topology::TRIANGLE_STRIP), V::PrimitiveTopology(Topology::TRIANGLE_LIST), plain, strips),
        case(V::PrimitiveRestartEnable(true), V::PrimitiveRestartEnable(false), strips, |b| strips(b).primitive_restart(true)),
        case(V::VertexInput(vec![buffer(56)]), V::VertexInput(vec![]), plain, |b| plain(b).vertex_buffer(buffer(56))),
        case(V::VertexInputBindingStride(vec![56]), V::VertexInputBindingStride(vec![28]), plain, |b| plain(b).vertex_buffer(buffer(56))),
        case(V::PatchControlPoints(4), V::PatchControlPoints(3), patches, |b| patches(b).patch_points(4)),
        case(V::TessellationDomainOrigin(Origin::LOWER_LEFT), V::TessellationDomainOrigin(Origin::UPPER_LEFT), patches, |b| patches(b).tessellation_origin(Origin::LOWER_LEFT)),
        case(V::RasterizationStream(0), V::RasterizationStream(0), plain, plain),

        case(V::RasterizerDiscardEnable(true), V::RasterizerDiscardEnable(false), plain, |b| plain(b).rasterizer_discard(true)),
        case(V::PolygonMode(vk::PolygonMode::LINE), V::PolygonMode(vk::PolygonMode::FILL), plain, |b| plain(b).polygon_mode(vk::PolygonMode::LINE)),
        case(V::CullMode(Cull::FRONT), V::CullMode(Cull::BACK), plain, |b| plain(b).cull(Cull::FRONT)),
        case(V::FrontFace(vk::FrontFace::CLOCKWISE), V::FrontFace(vk::FrontFace::COUNTER_CLOCKWISE), |b| plain(b).cull(Cull::BACK), |b| plain(b).cull(Cull::BACK).front_face(vk::FrontFace::CLOCKWISE)),
        case(V::LineWidth(3.0), V::LineWidth(1.0), lines, |b| lines(b).line_width(3.0)),
        case(V::LineRasterizationMode(LineMode::RECTANGULAR_SMOOTH), V::LineRasterizationMode(LineMode::BRESENHAM), lines, |b| lines(b).line_mode(LineMode::RECTANGULAR_SMOOTH)),
        case(V::LineStippleEnable(true), V::LineStippleEnable(false), dashes, dashes),
        case(V::LineStipple { factor: 2, pattern: 0x3333 }, V::LineStipple { factor: 1, pattern: 0x3333 }, dashes, |b| dashes(b).line_stipple(2, 0x3333)),
        case(V::ProvokingVertexMode(Provoking::LAST_VERTEX), V::ProvokingVertexMode(Provoking::FIRST_VERTEX), plain, |b| plain(b).provoking_vertex(Provoking::LAST_VERTEX)),
        case(V::ConservativeRasterizationMode(Conservative::OVERESTIMATE), V::ConservativeRasterizationMode(Conservative::DISABLED), plain, |b| plain(b).conservative_rasterization(Conservative::OVERESTIMATE, 0.0)),
        case(V::ExtraPrimitiveOverestimationSize(0.0), V::ExtraPrimitiveOverestimationSize(0.0), plain, plain),
        case(V::DepthClampEnable(true), V::DepthClampEnable(false), plain, |b| plain(b).depth_clamp(true)),
        case(V::DepthClipEnable(false), V::DepthClipEnable(true), |b| plain(b).depth_clamp(true), |b| plain(b).depth_clamp(true)),
        case(V::DepthClipNegativeOneToOne(true), V::DepthClipNegativeOneToOne(false), plain, |b| plain(b).depth_clip_negative_one_to_one(true)),
        case(V::DepthBiasEnable(true), V::DepthBiasEnable(false), |b| plain(b).depth_bias(0.0, 1.0, 0.0), |b| plain(b).depth_bias(0.0, 1.0, 0.0)),
        case(V::DepthBias { constant: 9.0, slope: 1.0, clamp: 0.0 }, V::DepthBias { constant: 1.0, slope: 9.0, clamp: 0.0 }, |b| plain(b).depth_bias(0.0, 0.0, 0.0), |b| plain(b).depth_bias(9.0, 1.0, 0.0)),
        case(V::FragmentShadingRate { size: [2, 2], combiners: KEEP }, V::FragmentShadingRate { size: [2, 2], combiners: KEEP }, plain, |b| plain(b).shading_rate([2, 2], KEEP)),

        case(V::RasterizationSamples(Samples::TYPE_4), V::RasterizationSamples(Samples::TYPE_1), plain, four),
        case(V::SampleMask(0b0101), V::SampleMask(0b0111), four, |b| four(b).sample_mask(0b0101)),
        case(V::AlphaToCoverageEnable(true), V::AlphaToCoverageEnable(false), four, |b| four(b).alpha_to_coverage(true)),
        case(V::AlphaToOneEnable(true), V::AlphaToOneEnable(false), four, |b| four(b).alpha_to_one(true)),
        case(V::SampleLocationsEnable(true), V::SampleLocationsEnable(false), |b| four(b).sample_locations([1, 1], &CORNER), |b| four(b).sample_locations([1, 1], &CORNER)),
        case(V::SampleLocations { grid: [1, 1], locations: CORNER.into() }, V::SampleLocations { grid: [1, 1], locations: vec![[0.875; 2]; 4] }, |b| four(b).sample_locations([1, 1], &[[0.5; 2]; 4]), |b| four(b).sample_locations([1, 1], &CORNER)),

        case(V::DepthTestEnable(false), V::DepthTestEnable(true), plain, |b| plain(b).depth_test(None)),
        case(V::DepthWriteEnable(false), V::DepthWriteEnable(true), plain, |b| plain(b).depth_write(false)),
        case(V::DepthCompareOp(Compare::GREATER), V::DepthCompareOp(Compare::LESS), plain, |b| plain(b).depth_test(Compare::GREATER)),
        case(V::DepthBoundsTestEnable(true), V::DepthBoundsTestEnable(false), |b| plain(b).depth_bounds(0.0..=0.25), |b| plain(b).depth_bounds(0.0..=0.25)),
        case(V::DepthBounds { min: 0.0, max: 0.25 }, V::DepthBounds { min: 0.25, max: 1.0 }, |b| plain(b).depth_bounds(0.0..=1.0), |b| plain(b).depth_bounds(0.0..=0.25)),
        case(V::StencilTestEnable(true), V::StencilTestEnable(false), |b| stencil(b, face()), |b| stencil(b, face())),
        case(V::StencilOp { front: zero, back: never }, V::StencilOp { front: never, back: zero }, |b| stencil(b, face()), |b| plain(b).stencil(face().compare_op(Compare::ALWAYS).pass_op(StencilOp::ZERO), face().compare_op(Compare::NEVER))),
        case(V::StencilCompareMask { front: 3, back: 1 }, V::StencilCompareMask { front: 1, back: 3 }, |b| stencil(b, face()), |b| plain(b).stencil(face().compare_mask(3), face())),
        case(V::StencilWriteMask { front: 4, back: 0xff }, V::StencilWriteMask { front: 0xff, back: 4 }, |b| stencil(b, face()), |b| plain(b).stencil(face().write_mask(4), face())),
        case(V::StencilReference { front: 0, back: 1 }, V::StencilReference { front: 1, back: 0 }, |b| stencil(b, face()), |b| plain(b).stencil(face().reference(0), face())),

        case(V::LogicOpEnable(true), V::LogicOpEnable(false), |b| plain(b).logic_op(vk::LogicOp::XOR), |b| plain(b).logic_op(vk::LogicOp::XOR)),
        case(V::LogicOp(vk::LogicOp::XOR), V::LogicOp(vk::LogicOp::AND), |b| plain(b).logic_op(vk::LogicOp::OR), |b| plain(b).logic_op(vk::LogicOp::XOR)),
        case(V::BlendConstants([0.5; 4]), V::BlendConstants([0.25; 4]), |b| blended(b, BY_CONSTANT), |b| blended(b, BY_CONSTANT).blend_constants([0.5; 4])),
        case(V::ColorBlendEnable(vec![true]), V::ColorBlendEnable(vec![false]), |b| blended(b, Blend::ADD), |b| blended(b, Blend::ADD)),
        case(V::ColorBlendEquation(vec![Blend::ALPHA]), V::ColorBlendEquation(vec![Blend::ADD]), |b| blended(b, Blend::MULTIPLY), |b| blended(b, Blend::ALPHA)),
        case(advanced(BlendOp::DARKEN_EXT), advanced(BlendOp::LIGHTEN_EXT), |b| blended(b, Blend::advanced(BlendOp::SCREEN_EXT)), |b| blended(b, Blend::advanced(BlendOp::DARKEN_EXT))),
        case(V::ColorWriteMask(vec![Mask::R]), V::ColorWriteMask(vec![Mask::G]), plain, |b| b.color_target(ColorTarget::new(RGBA).write_mask(Mask::R))),
        case(V::ColorWriteEnable(vec![false]), V::ColorWriteEnable(vec![true]), plain, |b| b.color_target(ColorTarget::new(RGBA).write_enable(false))),
    ]
}
