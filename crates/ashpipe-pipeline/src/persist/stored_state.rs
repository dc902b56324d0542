//! Graphics state in a recording, by the rules of [`stored`](super::stored).
//!
//! Each `restore` names every field, so state cannot grow without this file being changed too.

use ash::vk;
use ashpipe_layout::VertexBuffer;
use ashpipe_layout::plain::Float;
use serde::{Deserialize, Serialize};

use super::stored_extended::StoredExtended;
use crate::state::{
    Assembly, Blend, ColorTarget, DepthBias, DepthStencil, DynamicStates, Equation, Multisample,
    Multiview, Output, Raster, State, Stencil, StencilFaces, Tessellation,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredState {
    assembly: StoredAssembly,
    raster: StoredRaster,
    multisample: StoredMultisample,
    tests: StoredTests,
    output: StoredOutput,
    view_mask: u32,
    dynamic: Vec<i32>,
    tessellation_origin: i32,
    extended: Option<StoredExtended>,
}

impl StoredState {
    pub(super) fn new(state: &State) -> Self {
        Self {
            assembly: StoredAssembly::new(&state.assembly),
            raster: StoredRaster::new(&state.raster, &state.tessellation),
            multisample: StoredMultisample::new(&state.multisample),
            tests: StoredTests::new(&state.depth_stencil),
            output: StoredOutput::new(&state.output),
            view_mask: state.multiview.view_mask,
            dynamic: state.dynamic.states.iter().map(|state| state.as_raw()).collect(),
            tessellation_origin: state.tessellation.origin.as_raw(),
            extended: state.extended.as_deref().map(StoredExtended::new),
        }
    }

    pub(super) fn restore(&self) -> State {
        let states = self.dynamic.iter().copied().map(vk::DynamicState::from_raw).collect();
        State {
            assembly: self.assembly.restore(),
            tessellation: Tessellation {
                patch_points: self.raster.patch_points,
                origin: vk::TessellationDomainOrigin::from_raw(self.tessellation_origin),
            },
            raster: self.raster.restore(),
            multisample: self.multisample.restore(),
            depth_stencil: self.tests.restore(),
            output: self.output.restore(),
            multiview: Multiview { view_mask: self.view_mask },
            dynamic: DynamicStates { states },
            extended: self.extended.as_ref().map(|extended| Box::new(extended.restore())),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredAssembly {
    buffers: Vec<VertexBuffer>,
    topology: Option<i32>,
    restarts: bool,
}

impl StoredAssembly {
    fn new(assembly: &Assembly) -> Self {
        Self {
            buffers: assembly.buffers.clone(),
            topology: assembly.topology.map(vk::PrimitiveTopology::as_raw),
            restarts: assembly.restarts,
        }
    }

    fn restore(&self) -> Assembly {
        Assembly {
            buffers: self.buffers.clone(),
            topology: self.topology.map(vk::PrimitiveTopology::from_raw),
            restarts: self.restarts,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct StoredRaster {
    patch_points: u32,
    viewports: u32,
    discards: bool,
    clamps_depth: bool,
    polygon_mode: i32,
    cull: u32,
    front_face: i32,
    has_bias: bool,
    /// Constant factor, clamp and slope factor.
    bias: [f32; 3],
    line_width: f32,
}

impl Default for StoredRaster {
    fn default() -> Self {
        Self::new(&Raster::default(), &Tessellation::default())
    }
}

impl StoredRaster {
    fn new(raster: &Raster, tessellation: &Tessellation) -> Self {
        Self {
            patch_points: tessellation.patch_points,
            viewports: raster.viewports,
            discards: raster.discards,
            clamps_depth: raster.clamps_depth,
            polygon_mode: raster.polygon_mode.as_raw(),
            cull: raster.cull.as_raw(),
            front_face: raster.front_face.as_raw(),
            has_bias: raster.has_bias,
            bias: [raster.bias.constant.0, raster.bias.clamp.0, raster.bias.slope.0],
            line_width: raster.line_width.0,
        }
    }

    fn restore(&self) -> Raster {
        let [constant, clamp, slope] = self.bias.map(Float);
        Raster {
            viewports: self.viewports,
            discards: self.discards,
            clamps_depth: self.clamps_depth,
            polygon_mode: vk::PolygonMode::from_raw(self.polygon_mode),
            cull: vk::CullModeFlags::from_raw(self.cull),
            front_face: vk::FrontFace::from_raw(self.front_face),
            has_bias: self.has_bias,
            bias: DepthBias { constant, clamp, slope },
            line_width: Float(self.line_width),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct StoredMultisample {
    samples: u32,
    shading: Option<f32>,
    mask: u64,
    alpha_to_coverage: bool,
    alpha_to_one: bool,
}

impl Default for StoredMultisample {
    fn default() -> Self {
        Self::new(&Multisample::default())
    }
}

impl StoredMultisample {
    fn new(multisample: &Multisample) -> Self {
        Self {
            samples: multisample.samples.as_raw(),
            shading: multisample.shading.map(|Float(share)| share),
            mask: multisample.mask,
            alpha_to_coverage: multisample.alpha_to_coverage,
            alpha_to_one: multisample.alpha_to_one,
        }
    }

    fn restore(&self) -> Multisample {
        Multisample {
            samples: vk::SampleCountFlags::from_raw(self.samples),
            shading: self.shading.map(Float),
            mask: self.mask,
            alpha_to_coverage: self.alpha_to_coverage,
            alpha_to_one: self.alpha_to_one,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct StoredTests {
    tests_depth: bool,
    writes_depth: bool,
    compare: i32,
    tests_bounds: bool,
    bounds: [f32; 2],
    tests_stencil: bool,
    /// Front and back.
    stencil: Option<[StoredStencil; 2]>,
}

impl Default for StoredTests {
    fn default() -> Self {
        Self::new(&DepthStencil::default())
    }
}

impl StoredTests {
    fn new(tests: &DepthStencil) -> Self {
        let mut stencil = None;
        if let Some(faces) = &tests.stencil {
            stencil = Some([StoredStencil::new(&faces.front), StoredStencil::new(&faces.back)]);
        }
        Self {
            tests_depth: tests.tests_depth,
            writes_depth: tests.writes_depth,
            compare: tests.compare.as_raw(),
            tests_bounds: tests.tests_bounds,
            bounds: [tests.min_bound.0, tests.max_bound.0],
            tests_stencil: tests.tests_stencil,
            stencil,
        }
    }

    fn restore(&self) -> DepthStencil {
        let mut stencil = None;
        if let Some([front, back]) = &self.stencil {
            stencil = Some(Box::new(StencilFaces { front: front.restore(), back: back.restore() }));
        }
        let [min_bound, max_bound] = self.bounds.map(Float);
        DepthStencil {
            tests_depth: self.tests_depth,
            writes_depth: self.writes_depth,
            compare: vk::CompareOp::from_raw(self.compare),
            tests_bounds: self.tests_bounds,
            min_bound,
            max_bound,
            tests_stencil: self.tests_stencil,
            stencil,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredStencil {
    fail: i32,
    pass: i32,
    depth_fail: i32,
    compare: i32,
    compare_mask: u32,
    write_mask: u32,
    reference: u32,
}

impl StoredStencil {
    fn new(face: &Stencil) -> Self {
        Self {
            fail: face.fail.as_raw(),
            pass: face.pass.as_raw(),
            depth_fail: face.depth_fail.as_raw(),
            compare: face.compare.as_raw(),
            compare_mask: face.compare_mask,
            write_mask: face.write_mask,
            reference: face.reference,
        }
    }

    fn restore(&self) -> Stencil {
        Stencil {
            fail: vk::StencilOp::from_raw(self.fail),
            pass: vk::StencilOp::from_raw(self.pass),
            depth_fail: vk::StencilOp::from_raw(self.depth_fail),
            compare: vk::CompareOp::from_raw(self.compare),
            compare_mask: self.compare_mask,
            write_mask: self.write_mask,
            reference: self.reference,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct StoredOutput {
    colors: Vec<StoredTarget>,
    depth_format: i32,
    has_logic_op: bool,
    logic_op: i32,
    blend_constants: [f32; 4],
}

impl Default for StoredOutput {
    fn default() -> Self {
        Self::new(&Output::default())
    }
}

impl StoredOutput {
    fn new(output: &Output) -> Self {
        Self {
            colors: output.colors.iter().map(StoredTarget::new).collect(),
            depth_format: output.depth_format.as_raw(),
            has_logic_op: output.has_logic_op,
            logic_op: output.logic_op.as_raw(),
            blend_constants: output.blend_constants.map(|Float(constant)| constant),
        }
    }

    fn restore(&self) -> Output {
        Output {
            colors: self.colors.iter().map(StoredTarget::restore).collect(),
            depth_format: vk::Format::from_raw(self.depth_format),
            has_logic_op: self.has_logic_op,
            logic_op: vk::LogicOp::from_raw(self.logic_op),
            blend_constants: self.blend_constants.map(Float),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredTarget {
    format: i32,
    blend: Option<StoredBlend>,
    mask: u32,
    #[serde(default)]
    is_disabled: bool,
}

impl StoredTarget {
    fn new(target: &ColorTarget) -> Self {
        let blend = target.blend.map(|Blend { color, alpha }| StoredBlend {
            color: StoredEquation::new(color),
            alpha: StoredEquation::new(alpha),
        });
        Self {
            format: target.format.as_raw(),
            blend,
            mask: target.mask.as_raw(),
            is_disabled: !target.is_written,
        }
    }

    fn restore(&self) -> ColorTarget {
        let blend = self.blend.map(|StoredBlend { color, alpha }| Blend {
            color: color.restore(),
            alpha: alpha.restore(),
        });
        ColorTarget {
            format: vk::Format::from_raw(self.format),
            blend,
            mask: vk::ColorComponentFlags::from_raw(self.mask),
            is_written: !self.is_disabled,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct StoredBlend {
    color: StoredEquation,
    alpha: StoredEquation,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct StoredEquation {
    source: i32,
    op: i32,
    target: i32,
}

impl StoredEquation {
    fn new(Equation { source, op, target }: Equation) -> Self {
        Self { source: source.as_raw(), op: op.as_raw(), target: target.as_raw() }
    }

    fn restore(self) -> Equation {
        Equation {
            source: vk::BlendFactor::from_raw(self.source),
            op: vk::BlendOp::from_raw(self.op),
            target: vk::BlendFactor::from_raw(self.target),
        }
    }
}
