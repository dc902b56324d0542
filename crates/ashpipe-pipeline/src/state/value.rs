//! Values for dynamic state.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_layout::VertexBuffer;

use super::{AdvancedBlend, Blend};

/// The value of one piece of [dynamic state](crate::PipelineBuilder::dynamic), for a draw. Each
/// variant is named after its `VkDynamicState`, and is checked as the builder's setter would be.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a variant's summary covers its fields")]
pub enum StateValue {
    /// It must make what the pipeline's topology makes: points, lines, triangles or patches.
    PrimitiveTopology(vk::PrimitiveTopology),
    /// Whether an index of all ones ends a strip and starts another.
    PrimitiveRestartEnable(bool),
    /// The vertex buffers, with their strides. With none, all inputs are packed into one.
    VertexInput(Vec<VertexBuffer>),
    /// The stride of each vertex buffer.
    VertexInputBindingStride(Vec<u32>),
    /// The vertices of an input patch.
    PatchControlPoints(u32),
    /// The corner that tessellation counts from.
    TessellationDomainOrigin(vk::TessellationDomainOrigin),
    /// Which of a geometry stage's streams is drawn.
    RasterizationStream(u32),
    /// Whether all primitives are discarded before they are rasterized.
    RasterizerDiscardEnable(bool),
    /// Whether polygons are filled, or drawn as lines or points.
    PolygonMode(vk::PolygonMode),
    /// Which faces are culled.
    CullMode(vk::CullModeFlags),
    /// Which winding is the front.
    FrontFace(vk::FrontFace),
    /// The width of lines, in pixels.
    LineWidth(f32),
    /// How lines are rasterized.
    LineRasterizationMode(vk::LineRasterizationModeKHR),
    /// Whether lines are stippled.
    LineStippleEnable(bool),
    /// Each bit of `pattern` lasts for `factor` pixels, from 1 to 256.
    LineStipple { factor: u32, pattern: u16 },
    /// Which vertex of a primitive gives its flat inputs.
    ProvokingVertexMode(vk::ProvokingVertexModeEXT),
    /// Whether a primitive covers every pixel that it touches, or only those that it fills.
    ConservativeRasterizationMode(vk::ConservativeRasterizationModeEXT),
    /// The pixels by which an overestimated primitive grows further.
    ExtraPrimitiveOverestimationSize(f32),
    /// Whether depth is clamped to the viewport's range.
    DepthClampEnable(bool),
    /// Whether primitives are clipped at the near and far planes.
    DepthClipEnable(bool),
    /// Whether the near plane is at a depth of -1, and not at 0.
    DepthClipNegativeOneToOne(bool),
    /// Whether depth is biased.
    DepthBiasEnable(bool),
    /// Offsets depth by a constant and by the slope, up to `clamp` unless that is 0. It has no
    /// effect unless the builder was given some bias, or `DepthBiasEnable` turns it on.
    DepthBias { constant: f32, slope: f32, clamp: f32 },
    /// The pixels that one run of the fragment shader covers, and how other rates merge with that.
    FragmentShadingRate { size: [u32; 2], combiners: [vk::FragmentShadingRateCombinerOpKHR; 2] },
    /// The samples of each pixel, which must be those of the targets.
    RasterizationSamples(vk::SampleCountFlags),
    /// Only the samples whose bits are set are covered.
    SampleMask(u64),
    /// Whether coverage is derived from the alpha of the first output.
    AlphaToCoverageEnable(bool),
    /// Whether the alpha of every output is replaced by 1.
    AlphaToOneEnable(bool),
    /// Whether the samples have locations of your own.
    SampleLocationsEnable(bool),
    /// The locations of the samples of each pixel of `grid` in turn, from 0 to 1.
    SampleLocations { grid: [u32; 2], locations: Vec<[f32; 2]> },
    /// Whether depth is tested.
    DepthTestEnable(bool),
    /// Whether fragments that pass the depth test write their depth.
    DepthWriteEnable(bool),
    /// The comparison of the depth test.
    DepthCompareOp(vk::CompareOp),
    /// Whether the stored depth is tested against bounds.
    DepthBoundsTestEnable(bool),
    /// Those bounds, from 0 to 1.
    DepthBounds { min: f32, max: f32 },
    /// Whether stencil is tested.
    StencilTestEnable(bool),
    /// The stencil test of each face, and what follows from it.
    StencilOp { front: StencilOps, back: StencilOps },
    /// The bits that the stencil test compares.
    StencilCompareMask { front: u32, back: u32 },
    /// The bits of the stencil that are written.
    StencilWriteMask { front: u32, back: u32 },
    /// What the stencil is compared with, and replaced by.
    StencilReference { front: u32, back: u32 },
    /// Whether outputs are combined with their targets bit by bit.
    LogicOpEnable(bool),
    /// How they are combined.
    LogicOp(vk::LogicOp),
    /// The colour that constant blend factors refer to.
    BlendConstants([f32; 4]),
    /// Whether each colour target is blended.
    ColorBlendEnable(Vec<bool>),
    /// How each colour target is blended, if it is. No operation may be an advanced one.
    ColorBlendEquation(Vec<Blend>),
    /// The advanced operation of each colour target. If the pipeline has both this state and
    /// the equation as dynamic, give only one of them.
    ColorBlendAdvanced(Vec<vk::BlendOp>, AdvancedBlend),
    /// Which components of each colour target are written.
    ColorWriteMask(Vec<vk::ColorComponentFlags>),
    /// Whether each colour target is written at all.
    ColorWriteEnable(Vec<bool>),
}

/// The stencil test of one face: `VkStencilOpState`, without its masks and reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StencilOps {
    /// How the reference is compared with the stencil.
    pub compare: vk::CompareOp,
    /// What is done to the stencil if that fails.
    pub fail: vk::StencilOp,
    /// What is done if it passes, and the depth test fails.
    pub depth_fail: vk::StencilOp,
    /// What is done if both pass.
    pub pass: vk::StencilOp,
}

impl StateValue {
    /// The state that it is a value of.
    #[rustfmt::skip]
    pub fn state(&self) -> vk::DynamicState {
        match self {
            Self::PrimitiveTopology(..) => Dynamic::PRIMITIVE_TOPOLOGY,
            Self::PrimitiveRestartEnable(..) => Dynamic::PRIMITIVE_RESTART_ENABLE,
            Self::VertexInput(..) => Dynamic::VERTEX_INPUT_EXT,
            Self::VertexInputBindingStride(..) => Dynamic::VERTEX_INPUT_BINDING_STRIDE,
            Self::PatchControlPoints(..) => Dynamic::PATCH_CONTROL_POINTS_EXT,
            Self::TessellationDomainOrigin(..) => Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT,
            Self::RasterizationStream(..) => Dynamic::RASTERIZATION_STREAM_EXT,
            Self::RasterizerDiscardEnable(..) => Dynamic::RASTERIZER_DISCARD_ENABLE,
            Self::PolygonMode(..) => Dynamic::POLYGON_MODE_EXT,
            Self::CullMode(..) => Dynamic::CULL_MODE,
            Self::FrontFace(..) => Dynamic::FRONT_FACE,
            Self::LineWidth(..) => Dynamic::LINE_WIDTH,
            Self::LineRasterizationMode(..) => Dynamic::LINE_RASTERIZATION_MODE_EXT,
            Self::LineStippleEnable(..) => Dynamic::LINE_STIPPLE_ENABLE_EXT,
            Self::LineStipple { .. } => Dynamic::LINE_STIPPLE_KHR,
            Self::ProvokingVertexMode(..) => Dynamic::PROVOKING_VERTEX_MODE_EXT,
            Self::ConservativeRasterizationMode(..) => Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT,
            Self::ExtraPrimitiveOverestimationSize(..) => Dynamic::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT,
            Self::DepthClampEnable(..) => Dynamic::DEPTH_CLAMP_ENABLE_EXT,
            Self::DepthClipEnable(..) => Dynamic::DEPTH_CLIP_ENABLE_EXT,
            Self::DepthClipNegativeOneToOne(..) => Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
            Self::DepthBiasEnable(..) => Dynamic::DEPTH_BIAS_ENABLE,
            Self::DepthBias { .. } => Dynamic::DEPTH_BIAS,
            Self::FragmentShadingRate { .. } => Dynamic::FRAGMENT_SHADING_RATE_KHR,
            Self::RasterizationSamples(..) => Dynamic::RASTERIZATION_SAMPLES_EXT,
            Self::SampleMask(..) => Dynamic::SAMPLE_MASK_EXT,
            Self::AlphaToCoverageEnable(..) => Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT,
            Self::AlphaToOneEnable(..) => Dynamic::ALPHA_TO_ONE_ENABLE_EXT,
            Self::SampleLocationsEnable(..) => Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT,
            Self::SampleLocations { .. } => Dynamic::SAMPLE_LOCATIONS_EXT,
            Self::DepthTestEnable(..) => Dynamic::DEPTH_TEST_ENABLE,
            Self::DepthWriteEnable(..) => Dynamic::DEPTH_WRITE_ENABLE,
            Self::DepthCompareOp(..) => Dynamic::DEPTH_COMPARE_OP,
            Self::DepthBoundsTestEnable(..) => Dynamic::DEPTH_BOUNDS_TEST_ENABLE,
            Self::DepthBounds { .. } => Dynamic::DEPTH_BOUNDS,
            Self::StencilTestEnable(..) => Dynamic::STENCIL_TEST_ENABLE,
            Self::StencilOp { .. } => Dynamic::STENCIL_OP,
            Self::StencilCompareMask { .. } => Dynamic::STENCIL_COMPARE_MASK,
            Self::StencilWriteMask { .. } => Dynamic::STENCIL_WRITE_MASK,
            Self::StencilReference { .. } => Dynamic::STENCIL_REFERENCE,
            Self::LogicOpEnable(..) => Dynamic::LOGIC_OP_ENABLE_EXT,
            Self::LogicOp(..) => Dynamic::LOGIC_OP_EXT,
            Self::BlendConstants(..) => Dynamic::BLEND_CONSTANTS,
            Self::ColorBlendEnable(..) => Dynamic::COLOR_BLEND_ENABLE_EXT,
            Self::ColorBlendEquation(..) => Dynamic::COLOR_BLEND_EQUATION_EXT,
            Self::ColorBlendAdvanced(..) => Dynamic::COLOR_BLEND_ADVANCED_EXT,
            Self::ColorWriteMask(..) => Dynamic::COLOR_WRITE_MASK_EXT,
            Self::ColorWriteEnable(..) => Dynamic::COLOR_WRITE_ENABLE_EXT,
        }
    }
}
