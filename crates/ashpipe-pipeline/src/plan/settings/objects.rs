//! The state that Vulkan demands with shader objects, as a list of commands to record.
//!
//! It follows "Setting State" in the specification's chapter on shaders. Much of it is demanded
//! just because the device has a feature on, and then gets the value that a pipeline would have.

use ash::vk::{self, DynamicState as Dynamic};
use ash::{ext, khr, nv};
use ashpipe_reflect::{EntryPoint, Stage};

use super::{SHADING_RATES, Setting, values};
use crate::profile::{Abilities, Feature, V1_4};
use crate::state::{DEPTH_CLAMP_RANGE, GraphicsState, State};

/// What the state leaves dynamic is left out.
pub(crate) fn settings(
    graphics: &GraphicsState,
    entries: &[EntryPoint],
    abilities: &Abilities,
) -> Vec<Setting> {
    let mut list = List { graphics, state: &graphics.state, abilities, settings: Vec::new() };
    if graphics.topology().is_some() {
        list.add(Dynamic::VERTEX_INPUT_EXT);
        list.add(Dynamic::PRIMITIVE_TOPOLOGY);
        list.add(Dynamic::PRIMITIVE_RESTART_ENABLE);
    }
    list.add_geometry(entries);
    list.add(Dynamic::RASTERIZER_DISCARD_ENABLE);
    if graphics.state.raster.discards {
        return list.settings;
    }
    list.add_raster();
    list.add_lines(entries);
    list.add_multisample();
    list.add_depth();
    list.add_stencil();
    list.add_output();
    list.add_unused_extensions();
    list.settings
}

struct List<'a> {
    graphics: &'a GraphicsState,
    state: &'a State,
    abilities: &'a Abilities,
    settings: Vec<Setting>,
}

impl List<'_> {
    fn add(&mut self, state: Dynamic) {
        if !self.state.dynamic.has(state) {
            values::add(state, self.graphics, &mut self.settings);
        }
    }

    fn add_with(&mut self, feature: Feature, state: Dynamic) {
        if self.abilities.has(feature) {
            self.add(state);
        }
    }

    /// Adds a state that the builder has no setter for.
    fn add_fixed(&mut self, state: Dynamic, setting: Setting) {
        if !self.state.dynamic.has(state) {
            self.settings.push(setting);
        }
    }

    fn has(&self, extension: &std::ffi::CStr) -> bool {
        self.abilities.enabled().has_extension(extension)
    }

    /// Whether what `switch` turns on is on, or may be turned on by the caller.
    fn may_be_on(&self, is_on: bool, switch: Dynamic) -> bool {
        is_on || self.state.dynamic.has(switch)
    }

    /// What is demanded even if all primitives are discarded.
    fn add_geometry(&mut self, entries: &[EntryPoint]) {
        let has_stage = |stage| entries.iter().any(|entry| entry.stage() == stage);
        if has_stage(Stage::TessControl) {
            self.add(Dynamic::PATCH_CONTROL_POINTS_EXT);
            self.add(Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT);
        }
        if has_stage(Stage::Geometry) {
            self.add_with(Feature::GEOMETRY_STREAMS, Dynamic::RASTERIZATION_STREAM_EXT);
        }
        self.add_with(Feature::DEPTH_CLIP_ENABLE, Dynamic::DEPTH_CLIP_ENABLE_EXT);
        self.add_with(Feature::DEPTH_CLIP_CONTROL, Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT);

        if self.has(nv::clip_space_w_scaling::NAME) {
            self.add_fixed(Dynamic::VIEWPORT_W_SCALING_ENABLE_NV, Setting::NoViewportScaling);
        }
        // The caller may set more viewports than the builder was told of.
        let mut viewports = 1;
        if self.abilities.has(Feature::MULTI_VIEWPORT) {
            viewports = self.abilities.limits().max_viewports as usize;
        }
        if self.has(nv::viewport_swizzle::NAME) {
            use vk::ViewportCoordinateSwizzleNV as Swizzle;
            let same = vk::ViewportSwizzleNV {
                x: Swizzle::POSITIVE_X,
                y: Swizzle::POSITIVE_Y,
                z: Swizzle::POSITIVE_Z,
                w: Swizzle::POSITIVE_W,
            };
            self.add_fixed(
                Dynamic::VIEWPORT_SWIZZLE_NV,
                Setting::NoViewportSwizzle(vec![same; viewports]),
            );
        }
        if self.abilities.has(Feature::EXCLUSIVE_SCISSOR) {
            let scissors = Setting::NoExclusiveScissors(vec![vk::FALSE; viewports]);
            self.add_fixed(Dynamic::EXCLUSIVE_SCISSOR_ENABLE_NV, scissors);
        }
    }

    fn add_raster(&mut self) {
        let raster = &self.state.raster;
        self.add(Dynamic::POLYGON_MODE_EXT);
        self.add(Dynamic::CULL_MODE);
        self.add(Dynamic::FRONT_FACE);
        self.add_with(Feature::DEPTH_CLAMP, Dynamic::DEPTH_CLAMP_ENABLE_EXT);
        if self.may_be_on(raster.clamps_depth, Dynamic::DEPTH_CLAMP_ENABLE_EXT)
            && self.abilities.has(Feature::DEPTH_CLAMP_CONTROL)
        {
            self.add_fixed(DEPTH_CLAMP_RANGE, Setting::DepthClampToViewport);
        }
        self.add(Dynamic::DEPTH_BIAS_ENABLE);
        if self.may_be_on(raster.has_bias, Dynamic::DEPTH_BIAS_ENABLE) {
            self.add(Dynamic::DEPTH_BIAS);
        }

        if self.has(ext::provoking_vertex::NAME) {
            self.add(Dynamic::PROVOKING_VERTEX_MODE_EXT);
        }
        if self.has(ext::conservative_rasterization::NAME) {
            self.add(Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT);
            self.add(Dynamic::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT);
        }
        if SHADING_RATES.into_iter().any(|feature| self.abilities.has(feature)) {
            self.add(Dynamic::FRAGMENT_SHADING_RATE_KHR);
        }
    }

    fn add_lines(&mut self, entries: &[EntryPoint]) {
        let dynamic = &self.state.dynamic;
        let may_change =
            dynamic.has(Dynamic::PRIMITIVE_TOPOLOGY) || dynamic.has(Dynamic::POLYGON_MODE_EXT);
        if self.state.draws_triangles(entries) && !may_change {
            return;
        }
        self.add(Dynamic::LINE_WIDTH);
        let has_modes = self.abilities.enabled().api_version() >= V1_4
            || self.has(khr::line_rasterization::NAME)
            || self.has(ext::line_rasterization::NAME);
        if !has_modes {
            return;
        }
        self.add(Dynamic::LINE_RASTERIZATION_MODE_EXT);
        self.add(Dynamic::LINE_STIPPLE_ENABLE_EXT);
        if self.may_be_on(self.state.extended().lines.is_stippled, Dynamic::LINE_STIPPLE_ENABLE_EXT)
        {
            self.add(Dynamic::LINE_STIPPLE_KHR);
        }
    }

    fn add_multisample(&mut self) {
        self.add(Dynamic::RASTERIZATION_SAMPLES_EXT);
        self.add(Dynamic::SAMPLE_MASK_EXT);
        self.add(Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT);
        self.add_with(Feature::ALPHA_TO_ONE, Dynamic::ALPHA_TO_ONE_ENABLE_EXT);
        if self.has(ext::sample_locations::NAME) {
            self.add(Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT);
            self.add(Dynamic::SAMPLE_LOCATIONS_EXT);
        }
    }

    fn add_depth(&mut self) {
        let tests = &self.state.depth_stencil;
        self.add(Dynamic::DEPTH_TEST_ENABLE);
        self.add(Dynamic::DEPTH_WRITE_ENABLE);
        if self.may_be_on(tests.tests_depth, Dynamic::DEPTH_TEST_ENABLE) {
            self.add(Dynamic::DEPTH_COMPARE_OP);
        }
        self.add_with(Feature::DEPTH_BOUNDS, Dynamic::DEPTH_BOUNDS_TEST_ENABLE);
        if self.may_be_on(tests.tests_bounds, Dynamic::DEPTH_BOUNDS_TEST_ENABLE) {
            self.add(Dynamic::DEPTH_BOUNDS);
        }
    }

    fn add_stencil(&mut self) {
        self.add(Dynamic::STENCIL_TEST_ENABLE);
        if self.may_be_on(self.state.depth_stencil.tests_stencil, Dynamic::STENCIL_TEST_ENABLE) {
            self.add(Dynamic::STENCIL_OP);
            self.add(Dynamic::STENCIL_COMPARE_MASK);
            self.add(Dynamic::STENCIL_WRITE_MASK);
            self.add(Dynamic::STENCIL_REFERENCE);
        }
    }

    fn add_output(&mut self) {
        let output = &self.state.output;
        self.add_with(Feature::LOGIC_OP, Dynamic::LOGIC_OP_ENABLE_EXT);
        if self.may_be_on(output.has_logic_op, Dynamic::LOGIC_OP_ENABLE_EXT) {
            self.add(Dynamic::LOGIC_OP_EXT);
        }
        self.add_with(Feature::COLOR_WRITE_ENABLE, Dynamic::COLOR_WRITE_ENABLE_EXT);
        if output.colors.is_empty() {
            return;
        }

        self.add(Dynamic::COLOR_WRITE_MASK_EXT);
        self.add(Dynamic::COLOR_BLEND_ENABLE_EXT);
        let blends = output.colors.iter().any(|target| target.blend.is_some());
        if self.may_be_on(blends, Dynamic::COLOR_BLEND_ENABLE_EXT) {
            self.add(Dynamic::COLOR_BLEND_EQUATION_EXT);
            self.add(Dynamic::COLOR_BLEND_ADVANCED_EXT);
        }
        if self.may_be_on(output.uses_constants(), Dynamic::COLOR_BLEND_EQUATION_EXT) {
            self.add(Dynamic::BLEND_CONSTANTS);
        }
    }

    fn add_unused_extensions(&mut self) {
        for (extension, state, setting) in [
            (
                ext::discard_rectangles::NAME,
                Dynamic::DISCARD_RECTANGLE_ENABLE_EXT,
                Setting::NoDiscardRectangles,
            ),
            (
                nv::fragment_coverage_to_color::NAME,
                Dynamic::COVERAGE_TO_COLOR_ENABLE_NV,
                Setting::NoCoverageToColor,
            ),
            (
                nv::framebuffer_mixed_samples::NAME,
                Dynamic::COVERAGE_MODULATION_MODE_NV,
                Setting::NoCoverageModulation,
            ),
        ] {
            if self.has(extension) {
                self.add_fixed(state, setting);
            }
        }
        for (feature, state, setting) in [
            (
                Feature::ATTACHMENT_FEEDBACK_LOOP_DYNAMIC_STATE,
                Dynamic::ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT,
                Setting::NoFeedbackLoop,
            ),
            (
                Feature::COVERAGE_REDUCTION_MODE,
                Dynamic::COVERAGE_REDUCTION_MODE_NV,
                Setting::NoCoverageReduction,
            ),
            (
                Feature::REPRESENTATIVE_FRAGMENT_TEST,
                Dynamic::REPRESENTATIVE_FRAGMENT_TEST_ENABLE_NV,
                Setting::NoRepresentativeTest,
            ),
            (
                Feature::SHADING_RATE_IMAGE,
                Dynamic::SHADING_RATE_IMAGE_ENABLE_NV,
                Setting::NoShadingRateImage,
            ),
            (
                Feature::SHADING_RATE_IMAGE,
                Dynamic::VIEWPORT_COARSE_SAMPLE_ORDER_NV,
                Setting::NoSampleOrder,
            ),
        ] {
            if self.abilities.has(feature) {
                self.add_fixed(state, setting);
            }
        }
    }
}
