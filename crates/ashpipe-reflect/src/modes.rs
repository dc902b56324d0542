//! An entry point's execution modes.

use std::fmt;

use rspirv::spirv::ExecutionMode as Mode;

use crate::tables::ModeRow;

/// A kind of primitive that a stage takes or produces, or a tessellation domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Primitive {
    /// Points: `InputPoints` or `OutputPoints`.
    Points,
    /// Lines: `InputLines`, `OutputLineStrip` or `OutputLinesEXT`.
    Lines,
    /// Lines with adjacency, as a geometry shader's input: `InputLinesAdjacency`.
    LinesAdjacency,
    /// Triangles: `Triangles`, `OutputTriangleStrip` or `OutputTrianglesEXT`.
    Triangles,
    /// Triangles with adjacency, as a geometry shader's input: `InputTrianglesAdjacency`.
    TrianglesAdjacency,
    /// The tessellation domain `Quads`.
    Quads,
    /// The tessellation domain `Isolines`.
    Isolines,
}

/// The way in which tessellation divides an edge. It displays in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Spacing {
    /// `SpacingEqual`: all segments have the same length.
    Equal,
    /// `SpacingFractionalEven`: an even number of segments, two of which may be shorter.
    FractionalEven,
    /// `SpacingFractionalOdd`: an odd number of segments, two of which may be shorter.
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

/// A float-control execution mode, which says how floats of one width are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FloatMode {
    /// Denormal values are preserved.
    DenormPreserve,
    /// Denormal values are flushed to zero.
    DenormFlushToZero,
    /// The sign of zero, infinities and NaNs are preserved.
    SignedZeroInfNanPreserve,
    /// Results round to nearest, with ties to even.
    RoundingModeRTE,
    /// Results round toward zero.
    RoundingModeRTZ,
}

/// The execution modes of an entry point, from [`EntryPoint::modes`](crate::EntryPoint::modes). A
/// field is `None` or `false` if its mode is not declared.
#[doc(alias = "OpExecutionMode")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecutionModes {
    /// A geometry shader's input primitive, or the tessellation domain.
    pub input: Option<Primitive>,
    /// The output primitive of a geometry or mesh shader. Strips count as lines or triangles.
    pub output: Option<Primitive>,
    /// `OutputVertices`: the most vertices that a geometry or mesh shader emits, or the size of an
    /// output patch.
    pub output_vertices: Option<u32>,
    /// `OutputPrimitivesEXT`: the most primitives that a mesh shader emits.
    pub output_primitives: Option<u32>,
    /// `Invocations`: the number of times that a geometry shader runs for each primitive.
    pub invocations: Option<u32>,
    /// The tessellation spacing.
    pub spacing: Option<Spacing>,
    /// Whether tessellated triangles wind clockwise (`VertexOrderCw`) or not (`VertexOrderCcw`).
    pub clockwise: Option<bool>,
    /// `PointMode`: tessellation produces points.
    pub point_mode: bool,
    /// `EarlyFragmentTests`: the depth and stencil tests come before the fragment shader.
    pub early_fragment_tests: bool,
    /// `DepthReplacing`: the fragment shader writes depth.
    pub depth_replacing: bool,
    /// `Xfb`: outputs are captured by transform feedback.
    pub transform_feedback: bool,
    /// `DerivativeGroupQuadsKHR`: a stage with workgroups takes derivatives over squares of 2 x 2
    /// invocations.
    pub quad_derivatives: bool,
    /// `DerivativeGroupLinearKHR`: a stage with workgroups takes derivatives over runs of 4
    /// invocations.
    pub linear_derivatives: bool,
    /// `SubgroupUniformControlFlowKHR`: subgroups reconverge wherever control flow is uniform.
    pub subgroup_uniform_control_flow: bool,
    /// `PostDepthCoverage`: the fragment shader's sample mask has passed the depth and stencil
    /// tests.
    pub post_depth_coverage: bool,
    /// `Shader64BitIndexingEXT`: buffers are indexed with 64 bits.
    pub wide_indexing: bool,
    /// Each float-control mode, with the width in bits of the floats that it applies to.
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
