//! Viewports, and how primitives become fragments.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_layout::plain::Float;
use ashpipe_reflect::{BuiltIn, Capability};

use super::dynamic::Needs::{self, Always, Nothing};
use super::dynamic::{EXTENDED, EXTENDED_2};
use super::{DynamicStates, Problems, StateBlock, Surroundings};
use crate::profile::{Audit, Enable, Feature, Property, Requirement, Requirements};

const FRAGMENT_SHADING_RATE: Capability = Capability::from_raw(4422);
const VIEWPORT_MASK: BuiltIn = BuiltIn::from_raw(5253);

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (Dynamic::VIEWPORT, Nothing),
    (Dynamic::SCISSOR, Nothing),
    (Dynamic::LINE_WIDTH, Nothing),
    (Dynamic::DEPTH_BIAS, Nothing),
    (Dynamic::CULL_MODE, EXTENDED),
    (Dynamic::FRONT_FACE, EXTENDED),
    (Dynamic::VIEWPORT_WITH_COUNT, EXTENDED),
    (Dynamic::SCISSOR_WITH_COUNT, EXTENDED),
    (Dynamic::RASTERIZER_DISCARD_ENABLE, EXTENDED_2),
    (Dynamic::DEPTH_BIAS_ENABLE, EXTENDED_2),
    (Dynamic::DEPTH_CLAMP_ENABLE_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE3_DEPTH_CLAMP_ENABLE)),
    (Dynamic::POLYGON_MODE_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE3_POLYGON_MODE)),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Raster {
    pub(crate) viewports: u32,
    pub(crate) discards: bool,
    pub(crate) clamps_depth: bool,
    pub(crate) polygon_mode: vk::PolygonMode,
    pub(crate) cull: vk::CullModeFlags,
    pub(crate) front_face: vk::FrontFace,
    pub(crate) has_bias: bool,
    pub(crate) bias: DepthBias,
    pub(crate) line_width: Float,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DepthBias {
    pub(crate) constant: Float,
    pub(crate) clamp: Float,
    pub(crate) slope: Float,
}

impl Default for Raster {
    #[inline]
    fn default() -> Self {
        Self {
            viewports: 1,
            discards: false,
            clamps_depth: false,
            polygon_mode: vk::PolygonMode::FILL,
            cull: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
            has_bias: false,
            bias: DepthBias::default(),
            line_width: Float(1.0),
        }
    }
}

impl Raster {
    /// Whether polygons may be drawn as their corners. It holds before normalizing too.
    pub(super) fn may_draw_points(&self, dynamic: &DynamicStates) -> bool {
        if self.discards && !dynamic.has(Dynamic::RASTERIZER_DISCARD_ENABLE) {
            return false;
        }
        self.polygon_mode == vk::PolygonMode::POINT || dynamic.has(Dynamic::POLYGON_MODE_EXT)
    }

    pub(super) fn normalize(
        &mut self,
        around: &Surroundings,
        dynamic: &DynamicStates,
        problems: &mut Problems,
    ) {
        self.reset_dynamic(dynamic);
        if self.discards {
            *self = Self { discards: true, ..Self::default() };
        }
        if !self.has_bias && !dynamic.has(Dynamic::DEPTH_BIAS_ENABLE) {
            self.bias = DepthBias::default();
        }

        if self.viewports == 0 {
            problems.push("there must be at least one viewport".into());
        }
        let is_known = self.polygon_mode <= vk::PolygonMode::POINT
            || self.polygon_mode == vk::PolygonMode::FILL_RECTANGLE_NV;
        if !is_known && !around.vouches_for(StateBlock::Rasterization) {
            problems.push(format!(
                "the polygon mode {:?} is newer than ashpipe; give its extension's struct to `state_next`",
                self.polygon_mode
            ));
        }
    }

    fn reset_dynamic(&mut self, dynamic: &DynamicStates) {
        let plain = Self::default();
        // While either count is static, it is still this one.
        if dynamic.has(Dynamic::VIEWPORT_WITH_COUNT) && dynamic.has(Dynamic::SCISSOR_WITH_COUNT) {
            self.viewports = plain.viewports;
        }
        if dynamic.has(Dynamic::RASTERIZER_DISCARD_ENABLE) {
            self.discards = plain.discards;
        }
        if dynamic.has(Dynamic::DEPTH_CLAMP_ENABLE_EXT) {
            self.clamps_depth = plain.clamps_depth;
        }
        if dynamic.has(Dynamic::POLYGON_MODE_EXT) {
            self.polygon_mode = plain.polygon_mode;
        }
        if dynamic.has(Dynamic::CULL_MODE) {
            self.cull = plain.cull;
        }
        if dynamic.has(Dynamic::FRONT_FACE) {
            self.front_face = plain.front_face;
        }
        if dynamic.has(Dynamic::DEPTH_BIAS_ENABLE) {
            self.has_bias = plain.has_bias;
        }
        if dynamic.has(Dynamic::DEPTH_BIAS) {
            self.bias = plain.bias;
        }
        if dynamic.has(Dynamic::LINE_WIDTH) {
            self.line_width = plain.line_width;
        }
    }

    pub(super) fn require(
        &self,
        around: &Surroundings,
        dynamic: &DynamicStates,
        needs: &mut Requirements,
    ) {
        if self.viewports > 1 {
            needs.need(Feature::MULTI_VIEWPORT, "several viewports");
        }
        if self.clamps_depth {
            needs.need(Feature::DEPTH_CLAMP, "depth clamping");
        }
        if self.polygon_mode == vk::PolygonMode::FILL_RECTANGLE_NV {
            needs.push(Requirement::new(
                "the polygon mode",
                [Enable::Extension(ash::nv::fill_rectangle::NAME)],
            ));
        } else if self.polygon_mode != vk::PolygonMode::FILL {
            needs.need(Feature::FILL_MODE_NON_SOLID, "the polygon mode");
        }
        if self.polygon_mode == vk::PolygonMode::POINT {
            needs.need(Feature::POINT_POLYGONS, "the polygon mode");
        }
        if self.bias.clamp.0 != 0.0 {
            needs.need(Feature::DEPTH_BIAS_CLAMP, "a clamp on depth bias");
        }
        if self.line_width.0 != 1.0 {
            needs.need(Feature::WIDE_LINES, "a line width other than 1");
        }

        // 04503 to 04505. The count of shader objects is always dynamic, and binding them sets it (08642).
        let is_counted = around.is_for_objects || !dynamic.has(Dynamic::VIEWPORT_WITH_COUNT);
        let has_several = self.viewports > 1 && is_counted;
        for entry in around.entries {
            if entry.module().capabilities().contains(&FRAGMENT_SHADING_RATE)
                && entry.writes(BuiltIn::PRIMITIVE_SHADING_RATE)
                && (has_several
                    || entry.writes(BuiltIn::VIEWPORT_INDEX)
                    || entry.writes(VIEWPORT_MASK))
            {
                let property = Property::Named("primitiveFragmentShadingRateWithMultipleViewports");
                needs.need_property(property, "a shading rate with several viewports");
            }
        }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        let most = audit.properties().core.limits.max_viewports;
        let count = self.viewports;
        audit.limit(count, ("maxViewports", most), || format!("a viewport count of {count}"));
    }

    pub(crate) fn raw(&self) -> vk::PipelineRasterizationStateCreateInfo<'static> {
        vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(self.clamps_depth)
            .rasterizer_discard_enable(self.discards)
            .polygon_mode(self.polygon_mode)
            .cull_mode(self.cull)
            .front_face(self.front_face)
            .depth_bias_enable(self.has_bias)
            .depth_bias_constant_factor(self.bias.constant.0)
            .depth_bias_clamp(self.bias.clamp.0)
            .depth_bias_slope_factor(self.bias.slope.0)
            .line_width(self.line_width.0)
    }

    pub(crate) fn raw_viewports(
        &self,
        dynamic: &DynamicStates,
    ) -> vk::PipelineViewportStateCreateInfo<'static> {
        // Vulkan wants 0 for a count that is dynamic.
        let mut info = vk::PipelineViewportStateCreateInfo::default();
        if !dynamic.has(Dynamic::VIEWPORT_WITH_COUNT) {
            info.viewport_count = self.viewports;
        }
        if !dynamic.has(Dynamic::SCISSOR_WITH_COUNT) {
            info.scissor_count = self.viewports;
        }
        info
    }
}
