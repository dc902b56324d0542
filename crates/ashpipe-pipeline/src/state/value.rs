//! Values for dynamic state.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_layout::VertexBuffer;

use super::{AdvancedBlend, Blend};

/// The value that a draw gives to one [dynamic state](crate::PipelineBuilder::dynamic).
///
/// The command recorder of the `ashpipe` crate takes these. Each variant is named after its
/// `VkDynamicState`, and is checked as the builder's setter would be.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{StateValue, vk};
///
/// let value = StateValue::CullMode(vk::CullModeFlags::BACK);
/// // The pipeline must be built with `.dynamic(value.state())`.
/// assert_eq!(value.state(), vk::DynamicState::CULL_MODE);
/// ```
#[doc(alias = "VkDynamicState")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum StateValue {
    /// Sets the topology. It must be of the same class as the pipeline's: points, lines, triangles
    /// or patches.
    #[doc(alias = "vkCmdSetPrimitiveTopology")]
    PrimitiveTopology(vk::PrimitiveTopology),
    /// Sets whether an index of all ones ends a strip and starts another.
    #[doc(alias = "vkCmdSetPrimitiveRestartEnable")]
    PrimitiveRestartEnable(bool),
    /// Sets the vertex buffers, with their attributes and strides. With none, all inputs are packed
    /// into one buffer.
    #[doc(alias = "vkCmdSetVertexInputEXT")]
    VertexInput(Vec<VertexBuffer>),
    /// Sets the stride of each vertex buffer.
    #[doc(alias = "vkCmdBindVertexBuffers2")]
    VertexInputBindingStride(Vec<u32>),
    /// Sets the number of vertices in an input patch.
    #[doc(alias = "vkCmdSetPatchControlPointsEXT")]
    PatchControlPoints(u32),
    /// Sets the corner that tessellation coordinates start from.
    #[doc(alias = "vkCmdSetTessellationDomainOriginEXT")]
    TessellationDomainOrigin(vk::TessellationDomainOrigin),
    /// Sets which of a geometry stage's vertex streams is rasterized.
    #[doc(alias = "vkCmdSetRasterizationStreamEXT")]
    RasterizationStream(u32),
    /// Sets whether all primitives are discarded before rasterization.
    #[doc(alias = "vkCmdSetRasterizerDiscardEnable")]
    RasterizerDiscardEnable(bool),
    /// Sets whether polygons are filled, or drawn as lines or points.
    #[doc(alias = "vkCmdSetPolygonModeEXT")]
    PolygonMode(vk::PolygonMode),
    /// Sets which faces of triangles are discarded.
    #[doc(alias = "vkCmdSetCullMode")]
    CullMode(vk::CullModeFlags),
    /// Sets which winding order faces the front.
    #[doc(alias = "vkCmdSetFrontFace")]
    FrontFace(vk::FrontFace),
    /// Sets the width of lines, in pixels.
    #[doc(alias = "vkCmdSetLineWidth")]
    LineWidth(f32),
    /// Sets how lines are rasterized.
    #[doc(alias = "vkCmdSetLineRasterizationModeEXT")]
    LineRasterizationMode(vk::LineRasterizationModeKHR),
    /// Sets whether lines are stippled.
    #[doc(alias = "vkCmdSetLineStippleEnableEXT")]
    LineStippleEnable(bool),
    /// Sets the stipple of lines.
    #[doc(alias = "vkCmdSetLineStippleKHR")]
    LineStipple {
        /// The number of pixels that each bit of `pattern` lasts for, from 1 to 256.
        factor: u32,
        /// The bits that say where a line is drawn, starting from the lowest.
        pattern: u16,
    },
    /// Sets which vertex of a primitive supplies flat-shaded inputs.
    #[doc(alias = "vkCmdSetProvokingVertexModeEXT")]
    ProvokingVertexMode(vk::ProvokingVertexModeEXT),
    /// Sets whether a primitive covers every pixel that it touches, or only those that it fills.
    #[doc(alias = "vkCmdSetConservativeRasterizationModeEXT")]
    ConservativeRasterizationMode(vk::ConservativeRasterizationModeEXT),
    /// Sets the number of pixels by which an overestimated primitive grows further.
    #[doc(alias = "vkCmdSetExtraPrimitiveOverestimationSizeEXT")]
    ExtraPrimitiveOverestimationSize(f32),
    /// Sets whether depth is clamped to the viewport's range.
    #[doc(alias = "vkCmdSetDepthClampEnableEXT")]
    DepthClampEnable(bool),
    /// Sets whether primitives are clipped at the near and far planes.
    #[doc(alias = "vkCmdSetDepthClipEnableEXT")]
    DepthClipEnable(bool),
    /// Sets whether the near plane is at a depth of -1, and not at 0.
    #[doc(alias = "vkCmdSetDepthClipNegativeOneToOneEXT")]
    DepthClipNegativeOneToOne(bool),
    /// Sets whether depth is biased.
    #[doc(alias = "vkCmdSetDepthBiasEnable")]
    DepthBiasEnable(bool),
    /// Sets the depth bias. It has no effect unless the builder's
    /// [`depth_bias`](crate::PipelineBuilder::depth_bias) or
    /// [`DepthBiasEnable`](Self::DepthBiasEnable) turns the bias on.
    #[doc(alias = "vkCmdSetDepthBias")]
    DepthBias {
        /// The `depthBiasConstantFactor`.
        constant: f32,
        /// The `depthBiasSlopeFactor`.
        slope: f32,
        /// The `depthBiasClamp`: the most that the bias can be, or 0 for no limit.
        clamp: f32,
    },
    /// Sets the pipeline's fragment shading rate.
    #[doc(alias = "vkCmdSetFragmentShadingRateKHR")]
    FragmentShadingRate {
        /// The width and height of the block of pixels that one fragment covers: 1, 2 or 4.
        size: [u32; 2],
        /// How that rate merges with the primitive's, and then with the attachment's.
        combiners: [vk::FragmentShadingRateCombinerOpKHR; 2],
    },
    /// Sets the number of samples in each pixel, which must be that of the attachments.
    #[doc(alias = "vkCmdSetRasterizationSamplesEXT")]
    RasterizationSamples(vk::SampleCountFlags),
    /// Sets the sample mask: only the samples whose bits are set can be covered.
    #[doc(alias = "vkCmdSetSampleMaskEXT")]
    SampleMask(u64),
    /// Sets whether coverage is derived from the alpha of the first colour output.
    #[doc(alias = "vkCmdSetAlphaToCoverageEnableEXT")]
    AlphaToCoverageEnable(bool),
    /// Sets whether the alpha of every colour output is replaced by 1.
    #[doc(alias = "vkCmdSetAlphaToOneEnableEXT")]
    AlphaToOneEnable(bool),
    /// Sets whether custom sample locations are used.
    #[doc(alias = "vkCmdSetSampleLocationsEnableEXT")]
    SampleLocationsEnable(bool),
    /// Sets the custom sample locations.
    #[doc(alias = "vkCmdSetSampleLocationsEXT")]
    SampleLocations {
        /// The width and height, in pixels, of the pattern that repeats over the attachment.
        grid: [u32; 2],
        /// The samples of each pixel of `grid` in turn, with coordinates from 0 to 1.
        locations: Vec<[f32; 2]>,
    },
    /// Sets whether depth is tested.
    #[doc(alias = "vkCmdSetDepthTestEnable")]
    DepthTestEnable(bool),
    /// Sets whether fragments that pass the depth test write their depth.
    #[doc(alias = "vkCmdSetDepthWriteEnable")]
    DepthWriteEnable(bool),
    /// Sets the comparison of the depth test.
    #[doc(alias = "vkCmdSetDepthCompareOp")]
    DepthCompareOp(vk::CompareOp),
    /// Sets whether the stored depth is tested against the depth bounds.
    #[doc(alias = "vkCmdSetDepthBoundsTestEnable")]
    DepthBoundsTestEnable(bool),
    /// Sets the bounds of the depth bounds test.
    #[doc(alias = "vkCmdSetDepthBounds")]
    DepthBounds {
        /// The `minDepthBounds`, from 0 to 1.
        min: f32,
        /// The `maxDepthBounds`, from 0 to 1.
        max: f32,
    },
    /// Sets whether stencil is tested.
    #[doc(alias = "vkCmdSetStencilTestEnable")]
    StencilTestEnable(bool),
    /// Sets the comparison and the operations of the stencil test.
    #[doc(alias = "vkCmdSetStencilOp")]
    StencilOp {
        /// The comparison and operations for front faces.
        front: StencilOps,
        /// The comparison and operations for back faces.
        back: StencilOps,
    },
    /// Sets the bits that the stencil test compares.
    #[doc(alias = "vkCmdSetStencilCompareMask")]
    StencilCompareMask {
        /// The mask for front faces.
        front: u32,
        /// The mask for back faces.
        back: u32,
    },
    /// Sets the bits of the stencil that are written.
    #[doc(alias = "vkCmdSetStencilWriteMask")]
    StencilWriteMask {
        /// The mask for front faces.
        front: u32,
        /// The mask for back faces.
        back: u32,
    },
    /// Sets the value that the stencil is compared with, and replaced by.
    #[doc(alias = "vkCmdSetStencilReference")]
    StencilReference {
        /// The reference for front faces.
        front: u32,
        /// The reference for back faces.
        back: u32,
    },
    /// Sets whether outputs are combined with their attachments bit by bit.
    #[doc(alias = "vkCmdSetLogicOpEnableEXT")]
    LogicOpEnable(bool),
    /// Sets the bitwise operation that combines outputs with their attachments.
    #[doc(alias = "vkCmdSetLogicOpEXT")]
    LogicOp(vk::LogicOp),
    /// Sets the colour that the constant blend factors refer to.
    #[doc(alias = "vkCmdSetBlendConstants")]
    BlendConstants([f32; 4]),
    /// Sets whether each colour attachment is blended.
    #[doc(alias = "vkCmdSetColorBlendEnableEXT")]
    ColorBlendEnable(Vec<bool>),
    /// Sets how each colour attachment is blended, if it is. No operation may be an advanced one.
    #[doc(alias = "vkCmdSetColorBlendEquationEXT")]
    ColorBlendEquation(Vec<Blend>),
    /// Sets the advanced blend operation of each colour attachment, and the settings of all. If
    /// both this state and the blend equation are dynamic, give only one of them.
    #[doc(alias = "vkCmdSetColorBlendAdvancedEXT")]
    ColorBlendAdvanced(Vec<vk::BlendOp>, AdvancedBlend),
    /// Sets which components of each colour attachment are written.
    #[doc(alias = "vkCmdSetColorWriteMaskEXT")]
    ColorWriteMask(Vec<vk::ColorComponentFlags>),
    /// Sets whether each colour attachment is written at all.
    #[doc(alias = "vkCmdSetColorWriteEnableEXT")]
    ColorWriteEnable(Vec<bool>),
}

/// The stencil test of one face: `VkStencilOpState` without its masks and reference.
///
/// The default compares with `NEVER`, and has `KEEP` for every operation.
#[doc(alias = "VkStencilOpState")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StencilOps {
    /// The `compareOp`: how the reference is compared with the stored stencil.
    #[doc(alias = "compareOp")]
    pub compare: vk::CompareOp,
    /// The `failOp`: what is done to the stencil if the stencil test fails.
    #[doc(alias = "failOp")]
    pub fail: vk::StencilOp,
    /// The `depthFailOp`: what is done if the stencil test passes and the depth test fails.
    #[doc(alias = "depthFailOp")]
    pub depth_fail: vk::StencilOp,
    /// The `passOp`: what is done if both tests pass.
    #[doc(alias = "passOp")]
    pub pass: vk::StencilOp,
}

impl StateValue {
    /// Returns the `VkDynamicState` that this is a value of.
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
