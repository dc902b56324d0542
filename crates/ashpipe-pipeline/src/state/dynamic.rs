//! What each dynamic state needs of a device, and what it makes the driver ignore.

use ash::vk::{self, DynamicState as Dynamic, PrimitiveTopology as Topology};
use ashpipe_layout::plain::Float;

use super::{Blend, State, Stencil};
use crate::{Enable, Feature};

pub(super) struct Rule {
    pub(super) state: Dynamic,
    /// Any one of these will do.
    pub(super) needs: &'static [Enable],
    /// Puts what is ignored back to one fixed value.
    pub(super) reset: fn(&mut State),
}

const CORE: &[Enable] = &[];
const EXTENDED: &[Enable] =
    &[Enable::Version(vk::API_VERSION_1_3), Enable::Feature(Feature::EXTENDED_DYNAMIC_STATE)];
const EXTENDED_2: &[Enable] =
    &[Enable::Version(vk::API_VERSION_1_3), Enable::Feature(Feature::EXTENDED_DYNAMIC_STATE2)];

macro_rules! rules {
    (@needs [$feature:ident]) => { &[Enable::Feature(Feature::$feature)] };
    (@needs $list:ident) => { $list };
    ($($state:ident, $needs:tt, $reset:expr;)*) => {
        &[$(Rule { state: Dynamic::$state, needs: rules!(@needs $needs), reset: $reset },)*]
    };
}

const RULES: &[Rule] = rules! {
    VIEWPORT, CORE, |_| {};
    SCISSOR, CORE, |_| {};
    LINE_WIDTH, CORE, |s| s.raster.line_width = Float(1.0);
    DEPTH_BIAS, CORE, |s| s.raster.bias = Default::default();
    BLEND_CONSTANTS, CORE, |s| s.output.blend_constants = Default::default();
    DEPTH_BOUNDS, CORE, |s| s.tests.bounds = [Float(0.0), Float(1.0)];
    STENCIL_COMPARE_MASK, CORE, |s| faces(s).for_each(|face| face.compare_mask = 0);
    STENCIL_WRITE_MASK, CORE, |s| faces(s).for_each(|face| face.write_mask = 0);
    STENCIL_REFERENCE, CORE, |s| faces(s).for_each(|face| face.reference = 0);
    CULL_MODE, EXTENDED, |s| s.raster.cull = vk::CullModeFlags::NONE;
    FRONT_FACE, EXTENDED, |s| s.raster.front_face = vk::FrontFace::COUNTER_CLOCKWISE;
    PRIMITIVE_TOPOLOGY, EXTENDED, |s| s.assembly.topology = s.assembly.topology.map(|own| class(own, s.assembly.restarts));
    VIEWPORT_WITH_COUNT, EXTENDED, |_| {};
    SCISSOR_WITH_COUNT, EXTENDED, |_| {};
    VERTEX_INPUT_BINDING_STRIDE, EXTENDED, |_| {};
    DEPTH_TEST_ENABLE, EXTENDED, |s| s.tests.tests_depth = true;
    DEPTH_WRITE_ENABLE, EXTENDED, |s| s.tests.writes_depth = false;
    DEPTH_COMPARE_OP, EXTENDED, |s| s.tests.compare = vk::CompareOp::LESS;
    DEPTH_BOUNDS_TEST_ENABLE, EXTENDED, |s| s.tests.tests_bounds = false;
    STENCIL_TEST_ENABLE, EXTENDED, |s| s.tests.tests_stencil = false;
    STENCIL_OP, EXTENDED, |s| faces(s).for_each(|face| {
        let Stencil { compare_mask, write_mask, reference, .. } = *face;
        *face = Stencil { compare_mask, write_mask, reference, ..Stencil::default() };
    });
    RASTERIZER_DISCARD_ENABLE, EXTENDED_2, |s| s.raster.discards = false;
    DEPTH_BIAS_ENABLE, EXTENDED_2, |s| s.raster.has_bias = false;
    PRIMITIVE_RESTART_ENABLE, EXTENDED_2, |s| s.assembly.restarts = false;
    VERTEX_INPUT_EXT, [VERTEX_INPUT_DYNAMIC_STATE], |_| {};
    PATCH_CONTROL_POINTS_EXT, [EXTENDED_DYNAMIC_STATE2_PATCH_CONTROL_POINTS], |s| s.raster.patch_points = s.raster.patch_points.min(1);
    LOGIC_OP_EXT, [EXTENDED_DYNAMIC_STATE2_LOGIC_OP], |s| s.output.logic_op = vk::LogicOp::COPY;
    COLOR_WRITE_ENABLE_EXT, [COLOR_WRITE_ENABLE], |_| {};
    TESSELLATION_DOMAIN_ORIGIN_EXT, [EXTENDED_DYNAMIC_STATE3_TESSELLATION_DOMAIN_ORIGIN], |_| {};
    DEPTH_CLAMP_ENABLE_EXT, [EXTENDED_DYNAMIC_STATE3_DEPTH_CLAMP_ENABLE], |s| s.raster.clamps_depth = false;
    POLYGON_MODE_EXT, [EXTENDED_DYNAMIC_STATE3_POLYGON_MODE], |s| s.raster.polygon_mode = vk::PolygonMode::FILL;
    RASTERIZATION_SAMPLES_EXT, [EXTENDED_DYNAMIC_STATE3_RASTERIZATION_SAMPLES], |s| s.multisample.samples = vk::SampleCountFlags::TYPE_1;
    SAMPLE_MASK_EXT, [EXTENDED_DYNAMIC_STATE3_SAMPLE_MASK], |s| s.multisample.mask = u64::MAX;
    ALPHA_TO_COVERAGE_ENABLE_EXT, [EXTENDED_DYNAMIC_STATE3_ALPHA_TO_COVERAGE_ENABLE], |s| s.multisample.alpha_to_coverage = false;
    ALPHA_TO_ONE_ENABLE_EXT, [EXTENDED_DYNAMIC_STATE3_ALPHA_TO_ONE_ENABLE], |s| s.multisample.alpha_to_one = false;
    LOGIC_OP_ENABLE_EXT, [EXTENDED_DYNAMIC_STATE3_LOGIC_OP_ENABLE], |s| s.output.has_logic_op = false;
    COLOR_BLEND_ENABLE_EXT, [EXTENDED_DYNAMIC_STATE3_COLOR_BLEND_ENABLE], |s| {
        let has_equation = !s.is_dynamic(Dynamic::COLOR_BLEND_EQUATION_EXT);
        s.output.colors.iter_mut().for_each(|target| target.blend = target.blend.filter(|_| has_equation));
    };
    COLOR_BLEND_EQUATION_EXT, [EXTENDED_DYNAMIC_STATE3_COLOR_BLEND_EQUATION], |s| {
        s.output.colors.iter_mut().for_each(|target| target.blend = target.blend.map(|_| Blend::REPLACE));
    };
    COLOR_WRITE_MASK_EXT, [EXTENDED_DYNAMIC_STATE3_COLOR_WRITE_MASK], |s| {
        s.output.colors.iter_mut().for_each(|target| target.mask = vk::ColorComponentFlags::RGBA);
    };
};

/// States that are not listed belong to extensions whose static state goes in a `pNext` chain.
pub(super) fn rule(state: Dynamic) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.state == state)
}

fn faces(state: &mut State) -> impl Iterator<Item = &mut Stencil> {
    state.tests.stencil.iter_mut().flat_map(|faces| faces.iter_mut())
}

/// A dynamic topology stays within the pipeline's class. Restarts need a strip to stand for it.
fn class(topology: Topology, restarts: bool) -> Topology {
    match topology {
        Topology::LINE_LIST | Topology::LINE_STRIP if restarts => Topology::LINE_STRIP,
        Topology::LINE_STRIP => Topology::LINE_LIST,
        Topology::TRIANGLE_LIST | Topology::TRIANGLE_FAN if restarts => Topology::TRIANGLE_STRIP,
        Topology::TRIANGLE_STRIP | Topology::TRIANGLE_FAN if !restarts => Topology::TRIANGLE_LIST,
        _ => topology,
    }
}
