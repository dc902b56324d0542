//! Making dynamic state static, with the value that a draw gives it.

use ash::vk::DynamicState as Dynamic;
use ashpipe_layout::plain::Float;

use super::assembly::is_same_class;
use super::depth_stencil::Stencil;
use super::{
    Blend, DepthBias, GraphicsState, ShadingRate, State, StateValue, StencilOps, advanced_blend,
};

/// One command sets both states of each pair, so a value of the first settles the second too.
const SETTLED_ALONG: [(Dynamic, Dynamic); 3] = [
    (Dynamic::VERTEX_INPUT_EXT, Dynamic::VERTEX_INPUT_BINDING_STRIDE),
    (Dynamic::COLOR_BLEND_EQUATION_EXT, Dynamic::COLOR_BLEND_ADVANCED_EXT),
    (Dynamic::COLOR_BLEND_ADVANCED_EXT, Dynamic::COLOR_BLEND_EQUATION_EXT),
];

impl StateValue {
    /// Whether a pipeline's dynamic `state` needs no other value beside this.
    #[doc(hidden)]
    pub fn settles(&self, state: Dynamic) -> bool {
        state == self.state() || SETTLED_ALONG.contains(&(self.state(), state))
    }

    /// Puts it in `state`, which is that of `built` with some other values put in.
    pub(crate) fn apply(&self, built: &GraphicsState, state: &mut State) -> Result<(), String> {
        let own = self.state();
        if !built.state.dynamic.has(own) {
            return Err(format!(
                "{own:?} is given a value, but the pipeline was not built with it `dynamic`"
            ));
        }
        if !state.dynamic.has(own) {
            return Err(format!("{own:?} is given a value, but an earlier value has set it"));
        }
        self.check(built)?;
        state.dynamic.states.retain(|&dynamic| !self.settles(dynamic));
        self.write(state);
        Ok(())
    }

    /// Checks the rules that only dynamic state has.
    fn check(&self, built: &GraphicsState) -> Result<(), String> {
        let own = self.state();
        let check_count = |given: usize, wanted: usize, what: &str| {
            if given != wanted {
                return Err(format!(
                    "{own:?} is given {given} values, but the pipeline has {wanted} {what}"
                ));
            }
            Ok(())
        };
        let check_colors =
            |given| check_count(given, built.color_formats().len(), "colour targets");
        match self {
            Self::PrimitiveTopology(given) => match built.topology() {
                Some(class) if !is_same_class(class, *given) => Err(format!(
                    "the topology {given:?} is not of the class of the pipeline's, {class:?}"
                )),
                _ => Ok(()),
            },
            Self::VertexInputBindingStride(_)
                if built.state.dynamic.has(Dynamic::VERTEX_INPUT_EXT) =>
            {
                Err("with dynamic vertex input, the strides are those of its buffers".into())
            }
            Self::VertexInputBindingStride(strides) => {
                check_count(strides.len(), built.vertex.bindings().len(), "vertex buffers")
            }
            Self::PatchControlPoints(0) => Err("a patch cannot have 0 control points".into()),
            Self::ColorBlendEquation(blends) if blends.iter().any(Blend::is_advanced) => {
                Err(format!("{own:?} takes no advanced operation; use `ColorBlendAdvanced`"))
            }
            Self::ColorBlendAdvanced(all, _)
                if !all.iter().all(|op| advanced_blend::OPERATIONS.contains(op)) =>
            {
                Err(format!("{own:?} takes only advanced operations, but is given {all:?}"))
            }
            Self::ColorBlendEnable(all) | Self::ColorWriteEnable(all) => check_colors(all.len()),
            Self::ColorBlendEquation(all) => check_colors(all.len()),
            Self::ColorBlendAdvanced(all, _) => check_colors(all.len()),
            Self::ColorWriteMask(all) => check_colors(all.len()),
            _ => Ok(()),
        }
    }

    #[rustfmt::skip]
    fn write(&self, state: &mut State) {
        let State { assembly, tessellation, raster, multisample, depth_stencil: tests, output, extended, .. } = state;
        match *self {
            Self::PrimitiveTopology(topology) => assembly.topology = Some(topology),
            Self::PrimitiveRestartEnable(on) => assembly.restarts = on,
            Self::VertexInput(ref buffers) => assembly.buffers = buffers.clone(),
            // The strides are in the vertex layout, which is beside the state.
            Self::VertexInputBindingStride(_) => {}
            Self::PatchControlPoints(count) => tessellation.patch_points = count,
            Self::TessellationDomainOrigin(origin) => tessellation.origin = origin,
            Self::RasterizationStream(stream) => extended.get_or_insert_default().vertices.stream = stream,

            // Discarding would reset all else, but Vulkan holds a pipeline to its rules even then.
            Self::RasterizerDiscardEnable(_) => {}
            Self::PolygonMode(mode) => raster.polygon_mode = mode,
            Self::CullMode(faces) => raster.cull = faces,
            Self::FrontFace(winding) => raster.front_face = winding,
            Self::LineWidth(width) => raster.line_width = Float(width),
            Self::LineRasterizationMode(mode) => extended.get_or_insert_default().lines.mode = mode,
            Self::LineStippleEnable(on) => extended.get_or_insert_default().lines.is_stippled = on,
            Self::LineStipple { factor, pattern } => {
                let lines = &mut extended.get_or_insert_default().lines;
                lines.factor = factor;
                lines.pattern = pattern;
            }
            Self::ProvokingVertexMode(mode) => extended.get_or_insert_default().vertices.provoking = mode,
            Self::ConservativeRasterizationMode(mode) => extended.get_or_insert_default().conservative.mode = mode,
            Self::ExtraPrimitiveOverestimationSize(size) => extended.get_or_insert_default().conservative.extra_size = Float(size),
            Self::DepthClampEnable(on) => raster.clamps_depth = on,
            Self::DepthClipEnable(on) => extended.get_or_insert_default().clipping.clips_depth = Some(on),
            Self::DepthClipNegativeOneToOne(on) => extended.get_or_insert_default().clipping.is_negative_one_to_one = on,
            Self::DepthBiasEnable(on) => raster.has_bias = on,
            Self::DepthBias { constant, slope, clamp } => {
                raster.bias = DepthBias { constant: Float(constant), clamp: Float(clamp), slope: Float(slope) };
            }
            Self::FragmentShadingRate { size, combiners } => extended.get_or_insert_default().shading_rate = ShadingRate { size, combiners },

            Self::RasterizationSamples(samples) => multisample.samples = samples,
            Self::SampleMask(mask) => multisample.mask = mask,
            Self::AlphaToCoverageEnable(on) => multisample.alpha_to_coverage = on,
            Self::AlphaToOneEnable(on) => multisample.alpha_to_one = on,
            Self::SampleLocationsEnable(on) => extended.get_or_insert_default().sample_locations.is_on = on,
            Self::SampleLocations { grid, ref locations } => {
                let own = &mut extended.get_or_insert_default().sample_locations;
                own.grid = grid;
                own.points = locations.iter().map(|location| location.map(Float)).collect();
            }

            Self::DepthTestEnable(on) => tests.tests_depth = on,
            Self::DepthWriteEnable(on) => tests.writes_depth = on,
            Self::DepthCompareOp(op) => tests.compare = op,
            Self::DepthBoundsTestEnable(on) => tests.tests_bounds = on,
            Self::DepthBounds { min, max } => {
                tests.min_bound = Float(min);
                tests.max_bound = Float(max);
            }
            Self::StencilTestEnable(on) => tests.tests_stencil = on,
            Self::StencilOp { front, back } => write_faces(state, [front, back], write_ops),
            Self::StencilCompareMask { front, back } => write_faces(state, [front, back], |face, mask| face.compare_mask = mask),
            Self::StencilWriteMask { front, back } => write_faces(state, [front, back], |face, mask| face.write_mask = mask),
            Self::StencilReference { front, back } => write_faces(state, [front, back], |face, value| face.reference = value),

            Self::LogicOpEnable(on) => output.has_logic_op = on,
            Self::LogicOp(op) => output.logic_op = op,
            Self::BlendConstants(color) => output.blend_constants = color.map(Float),
            Self::ColorBlendEnable(ref all) => {
                for (target, &on) in output.colors.iter_mut().zip(all) {
                    target.blend = if on { target.blend.or(Some(Blend::REPLACE)) } else { None };
                }
            }
            Self::ColorBlendEquation(ref all) => write_blends(state, all.iter().copied()),
            Self::ColorBlendAdvanced(ref all, settings) => {
                extended.get_or_insert_default().advanced_blend = settings;
                write_blends(state, all.iter().copied().map(Blend::advanced));
            }
            Self::ColorWriteMask(ref all) => {
                for (target, &mask) in output.colors.iter_mut().zip(all) {
                    target.mask = mask;
                }
            }
            Self::ColorWriteEnable(ref all) => {
                for (target, &on) in output.colors.iter_mut().zip(all) {
                    target.is_written = on;
                }
            }
        }
    }
}

fn write_faces<T>(state: &mut State, [front, back]: [T; 2], write: fn(&mut Stencil, T)) {
    let faces = state.depth_stencil.stencil.get_or_insert_default();
    write(&mut faces.front, front);
    write(&mut faces.back, back);
}

fn write_ops(face: &mut Stencil, ops: StencilOps) {
    face.compare = ops.compare;
    face.fail = ops.fail;
    face.depth_fail = ops.depth_fail;
    face.pass = ops.pass;
}

/// Gives an equation to each target that blends, or that may yet be told to.
fn write_blends(state: &mut State, blends: impl Iterator<Item = Blend>) {
    let is_switched = state.dynamic.has(Dynamic::COLOR_BLEND_ENABLE_EXT);
    for (target, blend) in state.output.colors.iter_mut().zip(blends) {
        if is_switched || target.blend.is_some() {
            target.blend = Some(blend);
        }
    }
}
