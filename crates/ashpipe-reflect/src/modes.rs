//! An entry point's execution modes.

use std::fmt;

use rspirv::spirv::ExecutionMode as Mode;

use crate::tables::ModeRow;

/// A kind of primitive that a stage takes or makes, or a tessellation domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are SPIR-V's")]
pub enum Primitive {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
    Quads,
    Isolines,
}

/// How tessellation divides an edge. Displays in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are SPIR-V's")]
pub enum Spacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}

impl fmt::Display for Spacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Equal => "equal",
            Self::FractionalEven => "fractional_even",
            Self::FractionalOdd => "fractional_odd",
        })
    }
}

/// A demand on how floats of one width are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are SPIR-V's")]
pub enum FloatMode {
    DenormPreserve,
    DenormFlushToZero,
    SignedZeroInfNanPreserve,
    RoundingModeRTE,
    RoundingModeRTZ,
}

/// What an entry point declares about how it runs. A field is `None` or `false` where it is silent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecutionModes {
    /// A geometry shader's input, or the tessellation domain.
    pub input: Option<Primitive>,
    /// What a geometry or mesh shader makes. Strips count as lines or triangles.
    pub output: Option<Primitive>,
    /// The most vertices that a geometry or mesh shader makes, or the size of an output patch.
    pub output_vertices: Option<u32>,
    /// The most primitives that a mesh shader makes.
    pub output_primitives: Option<u32>,
    /// How often a geometry shader runs for each primitive.
    pub invocations: Option<u32>,
    /// The tessellation spacing.
    pub spacing: Option<Spacing>,
    /// Whether tessellated triangles wind clockwise.
    pub clockwise: Option<bool>,
    /// Tessellation makes points.
    pub point_mode: bool,
    /// Depth and stencil tests come before the fragment shader.
    pub early_fragment_tests: bool,
    /// The fragment shader writes depth.
    pub depth_replacing: bool,
    /// Outputs are captured by transform feedback.
    pub transform_feedback: bool,
    /// A stage with workgroups takes derivatives over squares of 2 x 2 invocations.
    pub quad_derivatives: bool,
    /// A stage with workgroups takes derivatives over runs of 4 invocations.
    pub linear_derivatives: bool,
    /// Subgroups reconverge wherever control flow is uniform.
    pub subgroup_uniform_control_flow: bool,
    /// The fragment shader's sample mask has passed the depth and stencil tests.
    pub post_depth_coverage: bool,
    /// Buffers are indexed with 64 bits.
    pub wide_indexing: bool,
    /// Each float-control mode, with the width that it is for.
    pub float_controls: Vec<(FloatMode, u32)>,
}

impl ExecutionModes {
    pub(crate) fn decode(rows: &[ModeRow]) -> Self {
        let mut modes = Self::default();
        for &ModeRow { mode, operands: [value, ..], .. } in rows {
            let mut float_control = |name| modes.float_controls.push((name, value));
            match mode {
                Mode::DenormPreserve => float_control(FloatMode::DenormPreserve),
                Mode::DenormFlushToZero => float_control(FloatMode::DenormFlushToZero),
                Mode::SignedZeroInfNanPreserve => {
                    float_control(FloatMode::SignedZeroInfNanPreserve)
                }
                Mode::RoundingModeRTE => float_control(FloatMode::RoundingModeRTE),
                Mode::RoundingModeRTZ => float_control(FloatMode::RoundingModeRTZ),
                Mode::InputPoints => modes.input = Some(Primitive::Points),
                Mode::InputLines => modes.input = Some(Primitive::Lines),
                Mode::InputLinesAdjacency => modes.input = Some(Primitive::LinesAdjacency),
                Mode::Triangles => modes.input = Some(Primitive::Triangles),
                Mode::InputTrianglesAdjacency => modes.input = Some(Primitive::TrianglesAdjacency),
                Mode::Quads => modes.input = Some(Primitive::Quads),
                Mode::Isolines => modes.input = Some(Primitive::Isolines),
                Mode::OutputPoints => modes.output = Some(Primitive::Points),
                Mode::OutputLineStrip | Mode::OutputLinesEXT => {
                    modes.output = Some(Primitive::Lines)
                }
                Mode::OutputTriangleStrip | Mode::OutputTrianglesEXT => {
                    modes.output = Some(Primitive::Triangles)
                }
                Mode::OutputVertices => modes.output_vertices = Some(value),
                Mode::OutputPrimitivesEXT => modes.output_primitives = Some(value),
                Mode::Invocations => modes.invocations = Some(value),
                Mode::SpacingEqual => modes.spacing = Some(Spacing::Equal),
                Mode::SpacingFractionalEven => modes.spacing = Some(Spacing::FractionalEven),
                Mode::SpacingFractionalOdd => modes.spacing = Some(Spacing::FractionalOdd),
                Mode::VertexOrderCw => modes.clockwise = Some(true),
                Mode::VertexOrderCcw => modes.clockwise = Some(false),
                Mode::PointMode => modes.point_mode = true,
                Mode::EarlyFragmentTests => modes.early_fragment_tests = true,
                Mode::DepthReplacing => modes.depth_replacing = true,
                Mode::DerivativeGroupQuadsKHR => modes.quad_derivatives = true,
                Mode::DerivativeGroupLinearKHR => modes.linear_derivatives = true,
                Mode::SubgroupUniformControlFlowKHR => modes.subgroup_uniform_control_flow = true,
                Mode::PostDepthCoverage => modes.post_depth_coverage = true,
                Mode::Shader64BitIndexingEXT => modes.wide_indexing = true,
                Mode::Xfb => modes.transform_feedback = true,
                _ => {}
            }
        }
        modes
    }
}
