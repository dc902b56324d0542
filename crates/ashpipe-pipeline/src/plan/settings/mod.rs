//! State as a list of commands to record.

mod drawn;
mod objects;
mod values;

use ash::vk;

pub(crate) use self::drawn::settle;
pub(crate) use self::objects::settings;
use crate::profile::Feature;
use crate::state::SampleLocations;

/// Setting a shading rate takes one of these (04509).
const SHADING_RATES: [Feature; 3] = [
    Feature::PIPELINE_FRAGMENT_SHADING_RATE,
    Feature::PRIMITIVE_FRAGMENT_SHADING_RATE,
    Feature::ATTACHMENT_FRAGMENT_SHADING_RATE,
];

/// One command, with its arguments.
pub(crate) enum Setting {
    VertexInput(
        Vec<vk::VertexInputBindingDescription2EXT<'static>>,
        Vec<vk::VertexInputAttributeDescription2EXT<'static>>,
    ),
    Topology(vk::PrimitiveTopology),
    PrimitiveRestart(bool),
    PatchPoints(u32),
    DomainOrigin(vk::TessellationDomainOrigin),
    Stream(u32),
    Discard(bool),
    PolygonMode(vk::PolygonMode),
    CullMode(vk::CullModeFlags),
    FrontFace(vk::FrontFace),
    LineWidth(f32),
    LineMode(vk::LineRasterizationModeKHR),
    StippleEnable(bool),
    Stipple {
        factor: u32,
        pattern: u16,
    },
    ProvokingVertex(vk::ProvokingVertexModeEXT),
    ConservativeMode(vk::ConservativeRasterizationModeEXT),
    ExtraSize(f32),
    DepthClamp(bool),
    DepthClampToViewport,
    DepthClip(bool),
    NegativeOneToOne(bool),
    DepthBiasEnable(bool),
    DepthBias {
        constant: f32,
        clamp: f32,
        slope: f32,
    },
    ShadingRate(vk::Extent2D, [vk::FragmentShadingRateCombinerOpKHR; 2]),
    Samples(vk::SampleCountFlags),
    SampleMask(vk::SampleCountFlags, [u32; 2]),
    AlphaToCoverage(bool),
    AlphaToOne(bool),
    SampleLocationsEnable(bool),
    SampleLocations(SampleLocations, Vec<vk::SampleLocationEXT>),
    DepthTest(bool),
    DepthWrite(bool),
    DepthCompare(vk::CompareOp),
    BoundsTest(bool),
    Bounds {
        min: f32,
        max: f32,
    },
    StencilTest(bool),
    StencilOps(vk::StencilFaceFlags, vk::StencilOpState),
    StencilCompareMask(vk::StencilFaceFlags, u32),
    StencilWriteMask(vk::StencilFaceFlags, u32),
    StencilReference(vk::StencilFaceFlags, u32),
    LogicOpEnable(bool),
    LogicOp(vk::LogicOp),
    BlendEnables(Vec<vk::Bool32>),
    /// For the targets from this one on.
    BlendEquations(u32, Vec<vk::ColorBlendEquationEXT>),
    BlendAdvanced(u32, vk::ColorBlendAdvancedEXT),
    BlendConstants([f32; 4]),
    WriteMasks(Vec<vk::ColorComponentFlags>),
    WriteEnables(Vec<vk::Bool32>),
    /// The rest turn off what the builder has no setter for.
    NoFeedbackLoop,
    NoDiscardRectangles,
    NoViewportScaling,
    NoViewportSwizzle(Vec<vk::ViewportSwizzleNV>),
    NoExclusiveScissors(Vec<vk::Bool32>),
    NoCoverageToColor,
    NoCoverageModulation,
    NoCoverageReduction,
    NoRepresentativeTest,
    NoShadingRateImage,
    NoSampleOrder,
}
