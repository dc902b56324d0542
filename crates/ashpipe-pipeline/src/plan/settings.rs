//! The state that Vulkan demands with shader objects, as a list of commands to record.
//!
//! It follows "Setting State" in the specification's chapter on shaders. Much of it is demanded
//! just because the device has a feature on, and then gets the value that a pipeline would have.

use ash::vk::{self, DynamicState as Dynamic};
use ash::{ext, khr, nv};
use ashpipe_layout::plain::Float;
use ashpipe_reflect::{EntryPoint, Stage};

use crate::profile::{Abilities, Feature, V1_4};
use crate::state::{
    AdvancedBlend, DEPTH_CLAMP_RANGE, GraphicsState, Output, SampleLocations, State, StencilFaces,
};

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

/// What the state leaves dynamic is left out.
pub(crate) fn settings(
    graphics: &GraphicsState,
    entries: &[EntryPoint],
    abilities: &Abilities,
) -> Vec<Setting> {
    let mut list = List { state: &graphics.state, abilities, settings: Vec::new() };
    if let Some(topology) = graphics.topology() {
        list.add_vertex_input(graphics, topology);
    }
    list.add_geometry(entries);
    list.add(Dynamic::RASTERIZER_DISCARD_ENABLE, Setting::Discard(graphics.state.raster.discards));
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
    state: &'a State,
    abilities: &'a Abilities,
    settings: Vec<Setting>,
}

impl List<'_> {
    fn add(&mut self, state: Dynamic, setting: Setting) {
        if !self.state.dynamic.has(state) {
            self.settings.push(setting);
        }
    }

    fn add_with(&mut self, feature: Feature, state: Dynamic, setting: Setting) {
        if self.abilities.has(feature) {
            self.add(state, setting);
        }
    }

    fn has(&self, extension: &std::ffi::CStr) -> bool {
        self.abilities.enabled().has_extension(extension)
    }

    /// Whether what `switch` turns on is on, or may be turned on by the caller.
    fn may_be_on(&self, is_on: bool, switch: Dynamic) -> bool {
        is_on || self.state.dynamic.has(switch)
    }

    fn add_vertex_input(&mut self, graphics: &GraphicsState, topology: vk::PrimitiveTopology) {
        let layout = graphics.vertex_layout();
        let mut bindings = Vec::new();
        for binding in layout.bindings() {
            let described = vk::VertexInputBindingDescription2EXT::default()
                .binding(binding.binding)
                .stride(binding.stride)
                .input_rate(binding.input_rate)
                .divisor(layout.divisor(binding.binding));
            bindings.push(described);
        }
        let mut attributes = Vec::new();
        for attribute in layout.attributes() {
            let described = vk::VertexInputAttributeDescription2EXT::default()
                .location(attribute.location)
                .binding(attribute.binding)
                .format(attribute.format)
                .offset(attribute.offset);
            attributes.push(described);
        }
        self.add(Dynamic::VERTEX_INPUT_EXT, Setting::VertexInput(bindings, attributes));
        self.add(Dynamic::PRIMITIVE_TOPOLOGY, Setting::Topology(topology));
        self.add(
            Dynamic::PRIMITIVE_RESTART_ENABLE,
            Setting::PrimitiveRestart(self.state.assembly.restarts),
        );
    }

    /// What is demanded even if all primitives are discarded.
    fn add_geometry(&mut self, entries: &[EntryPoint]) {
        let has_stage = |stage| entries.iter().any(|entry| entry.stage() == stage);
        let State { tessellation, raster, .. } = self.state;
        let extended = self.state.extended();
        if has_stage(Stage::TessControl) {
            self.add(
                Dynamic::PATCH_CONTROL_POINTS_EXT,
                Setting::PatchPoints(tessellation.patch_points),
            );
            self.add(
                Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT,
                Setting::DomainOrigin(tessellation.origin),
            );
        }
        if has_stage(Stage::Geometry) {
            let stream = Setting::Stream(extended.vertices.stream);
            self.add_with(Feature::GEOMETRY_STREAMS, Dynamic::RASTERIZATION_STREAM_EXT, stream);
        }
        let clips =
            Setting::DepthClip(extended.clipping.clips_depth.unwrap_or(!raster.clamps_depth));
        self.add_with(Feature::DEPTH_CLIP_ENABLE, Dynamic::DEPTH_CLIP_ENABLE_EXT, clips);
        let range = Setting::NegativeOneToOne(extended.clipping.is_negative_one_to_one);
        self.add_with(
            Feature::DEPTH_CLIP_CONTROL,
            Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
            range,
        );

        if self.has(nv::clip_space_w_scaling::NAME) {
            self.add(Dynamic::VIEWPORT_W_SCALING_ENABLE_NV, Setting::NoViewportScaling);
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
            self.add(
                Dynamic::VIEWPORT_SWIZZLE_NV,
                Setting::NoViewportSwizzle(vec![same; viewports]),
            );
        }
        let scissors = Setting::NoExclusiveScissors(vec![vk::FALSE; viewports]);
        self.add_with(Feature::EXCLUSIVE_SCISSOR, Dynamic::EXCLUSIVE_SCISSOR_ENABLE_NV, scissors);
    }

    fn add_raster(&mut self) {
        let raster = &self.state.raster;
        let extended = self.state.extended();
        self.add(Dynamic::POLYGON_MODE_EXT, Setting::PolygonMode(raster.polygon_mode));
        self.add(Dynamic::CULL_MODE, Setting::CullMode(raster.cull));
        self.add(Dynamic::FRONT_FACE, Setting::FrontFace(raster.front_face));
        self.add_with(
            Feature::DEPTH_CLAMP,
            Dynamic::DEPTH_CLAMP_ENABLE_EXT,
            Setting::DepthClamp(raster.clamps_depth),
        );
        if self.may_be_on(raster.clamps_depth, Dynamic::DEPTH_CLAMP_ENABLE_EXT) {
            self.add_with(
                Feature::DEPTH_CLAMP_CONTROL,
                DEPTH_CLAMP_RANGE,
                Setting::DepthClampToViewport,
            );
        }
        self.add(Dynamic::DEPTH_BIAS_ENABLE, Setting::DepthBiasEnable(raster.has_bias));
        if self.may_be_on(raster.has_bias, Dynamic::DEPTH_BIAS_ENABLE) {
            let bias = raster.bias;
            let bias = Setting::DepthBias {
                constant: bias.constant.0,
                clamp: bias.clamp.0,
                slope: bias.slope.0,
            };
            self.add(Dynamic::DEPTH_BIAS, bias);
        }

        if self.has(ext::provoking_vertex::NAME) {
            self.add(
                Dynamic::PROVOKING_VERTEX_MODE_EXT,
                Setting::ProvokingVertex(extended.vertices.provoking),
            );
        }
        if self.has(ext::conservative_rasterization::NAME) {
            let conservative = extended.conservative;
            self.add(
                Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT,
                Setting::ConservativeMode(conservative.mode),
            );
            self.add(
                Dynamic::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT,
                Setting::ExtraSize(conservative.extra_size.0),
            );
        }
        let rates = [
            Feature::PIPELINE_FRAGMENT_SHADING_RATE,
            Feature::PRIMITIVE_FRAGMENT_SHADING_RATE,
            Feature::ATTACHMENT_FRAGMENT_SHADING_RATE,
        ];
        if rates.into_iter().any(|feature| self.abilities.has(feature)) {
            let rate = extended.shading_rate;
            self.add(
                Dynamic::FRAGMENT_SHADING_RATE_KHR,
                Setting::ShadingRate(rate.extent(), rate.combiners),
            );
        }
    }

    fn add_lines(&mut self, entries: &[EntryPoint]) {
        let dynamic = &self.state.dynamic;
        let may_change =
            dynamic.has(Dynamic::PRIMITIVE_TOPOLOGY) || dynamic.has(Dynamic::POLYGON_MODE_EXT);
        if self.state.draws_triangles(entries) && !may_change {
            return;
        }
        self.add(Dynamic::LINE_WIDTH, Setting::LineWidth(self.state.raster.line_width.0));
        let has_modes = self.abilities.enabled().api_version() >= V1_4
            || self.has(khr::line_rasterization::NAME)
            || self.has(ext::line_rasterization::NAME);
        if !has_modes {
            return;
        }
        let lines = self.state.extended().lines;
        self.add(Dynamic::LINE_RASTERIZATION_MODE_EXT, Setting::LineMode(lines.mode));
        self.add(Dynamic::LINE_STIPPLE_ENABLE_EXT, Setting::StippleEnable(lines.is_stippled));
        if self.may_be_on(lines.is_stippled, Dynamic::LINE_STIPPLE_ENABLE_EXT) {
            self.add(
                Dynamic::LINE_STIPPLE_KHR,
                Setting::Stipple { factor: lines.factor, pattern: lines.pattern },
            );
        }
    }

    fn add_multisample(&mut self) {
        let multisample = &self.state.multisample;
        self.add(Dynamic::RASTERIZATION_SAMPLES_EXT, Setting::Samples(multisample.samples));
        // The mask must cover whatever count the caller sets.
        let mut masked = multisample.samples;
        if self.state.dynamic.has(Dynamic::RASTERIZATION_SAMPLES_EXT) {
            masked = vk::SampleCountFlags::TYPE_64;
        }
        self.add(Dynamic::SAMPLE_MASK_EXT, Setting::SampleMask(masked, multisample.mask_words()));
        self.add(
            Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT,
            Setting::AlphaToCoverage(multisample.alpha_to_coverage),
        );
        self.add_with(
            Feature::ALPHA_TO_ONE,
            Dynamic::ALPHA_TO_ONE_ENABLE_EXT,
            Setting::AlphaToOne(multisample.alpha_to_one),
        );

        if self.has(ext::sample_locations::NAME) {
            let locations = &self.state.extended().sample_locations;
            self.add(
                Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT,
                Setting::SampleLocationsEnable(locations.is_on),
            );
            if !locations.points.is_empty() {
                self.add(
                    Dynamic::SAMPLE_LOCATIONS_EXT,
                    Setting::SampleLocations(locations.clone(), locations.raw_points()),
                );
            }
        }
    }

    fn add_depth(&mut self) {
        let tests = &self.state.depth_stencil;
        self.add(Dynamic::DEPTH_TEST_ENABLE, Setting::DepthTest(tests.tests_depth));
        self.add(Dynamic::DEPTH_WRITE_ENABLE, Setting::DepthWrite(tests.writes_depth));
        if self.may_be_on(tests.tests_depth, Dynamic::DEPTH_TEST_ENABLE) {
            self.add(Dynamic::DEPTH_COMPARE_OP, Setting::DepthCompare(tests.compare));
        }
        self.add_with(
            Feature::DEPTH_BOUNDS,
            Dynamic::DEPTH_BOUNDS_TEST_ENABLE,
            Setting::BoundsTest(tests.tests_bounds),
        );
        if self.may_be_on(tests.tests_bounds, Dynamic::DEPTH_BOUNDS_TEST_ENABLE) {
            self.add(
                Dynamic::DEPTH_BOUNDS,
                Setting::Bounds { min: tests.min_bound.0, max: tests.max_bound.0 },
            );
        }
    }

    fn add_stencil(&mut self) {
        let tests = &self.state.depth_stencil;
        self.add(Dynamic::STENCIL_TEST_ENABLE, Setting::StencilTest(tests.tests_stencil));
        if !self.may_be_on(tests.tests_stencil, Dynamic::STENCIL_TEST_ENABLE) {
            return;
        }
        let StencilFaces { front, back } = *tests.stencil.clone().unwrap_or_default();
        if front == back {
            self.add_face(vk::StencilFaceFlags::FRONT_AND_BACK, front.raw());
        } else {
            self.add_face(vk::StencilFaceFlags::FRONT, front.raw());
            self.add_face(vk::StencilFaceFlags::BACK, back.raw());
        }
    }

    fn add_face(&mut self, faces: vk::StencilFaceFlags, stencil: vk::StencilOpState) {
        self.add(Dynamic::STENCIL_OP, Setting::StencilOps(faces, stencil));
        self.add(
            Dynamic::STENCIL_COMPARE_MASK,
            Setting::StencilCompareMask(faces, stencil.compare_mask),
        );
        self.add(Dynamic::STENCIL_WRITE_MASK, Setting::StencilWriteMask(faces, stencil.write_mask));
        self.add(Dynamic::STENCIL_REFERENCE, Setting::StencilReference(faces, stencil.reference));
    }

    fn add_output(&mut self) {
        let output = &self.state.output;
        self.add_with(
            Feature::LOGIC_OP,
            Dynamic::LOGIC_OP_ENABLE_EXT,
            Setting::LogicOpEnable(output.has_logic_op),
        );
        if self.may_be_on(output.has_logic_op, Dynamic::LOGIC_OP_ENABLE_EXT) {
            self.add(Dynamic::LOGIC_OP_EXT, Setting::LogicOp(output.logic_op));
        }
        // This one is demanded with no targets too, and Vulkan takes no empty list.
        let mut enables = output.raw_write_enables().to_vec();
        enables.resize(enables.len().max(1), vk::TRUE);
        self.add_with(
            Feature::COLOR_WRITE_ENABLE,
            Dynamic::COLOR_WRITE_ENABLE_EXT,
            Setting::WriteEnables(enables),
        );
        if output.colors.is_empty() {
            return;
        }

        let attachments = output.raw_attachments();
        let masks = attachments.iter().map(|attachment| attachment.color_write_mask).collect();
        self.add(Dynamic::COLOR_WRITE_MASK_EXT, Setting::WriteMasks(masks));
        let enables: Vec<_> =
            attachments.iter().map(|attachment| attachment.blend_enable).collect();
        let may_blend =
            self.may_be_on(enables.contains(&vk::TRUE), Dynamic::COLOR_BLEND_ENABLE_EXT);
        self.add(Dynamic::COLOR_BLEND_ENABLE_EXT, Setting::BlendEnables(enables));
        if may_blend {
            self.add_equations(output, self.state.extended().advanced_blend);
        }
        if self.may_be_on(output.uses_constants(), Dynamic::COLOR_BLEND_EQUATION_EXT) {
            self.add(
                Dynamic::BLEND_CONSTANTS,
                Setting::BlendConstants(output.blend_constants.map(|Float(constant)| constant)),
            );
        }
    }

    fn add_equations(&mut self, output: &Output, advanced: AdvancedBlend) {
        let attachments = output.raw_attachments();
        if !output.has_advanced_blend() {
            let equations = attachments.iter().map(equation).collect();
            return self
                .add(Dynamic::COLOR_BLEND_EQUATION_EXT, Setting::BlendEquations(0, equations));
        }
        for (index, (target, attachment)) in (0..).zip(output.colors.iter().zip(&attachments)) {
            if !target.blend.is_some_and(|blend| blend.is_advanced()) {
                self.add(
                    Dynamic::COLOR_BLEND_EQUATION_EXT,
                    Setting::BlendEquations(index, vec![equation(attachment)]),
                );
                continue;
            }
            let blend = vk::ColorBlendAdvancedEXT::default()
                .advanced_blend_op(attachment.color_blend_op)
                .src_premultiplied(advanced.is_source_premultiplied)
                .dst_premultiplied(advanced.is_target_premultiplied)
                .blend_overlap(advanced.overlap);
            self.add(Dynamic::COLOR_BLEND_ADVANCED_EXT, Setting::BlendAdvanced(index, blend));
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
                self.add(state, setting);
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
            self.add_with(feature, state, setting);
        }
    }
}

fn equation(attachment: &vk::PipelineColorBlendAttachmentState) -> vk::ColorBlendEquationEXT {
    vk::ColorBlendEquationEXT {
        src_color_blend_factor: attachment.src_color_blend_factor,
        dst_color_blend_factor: attachment.dst_color_blend_factor,
        color_blend_op: attachment.color_blend_op,
        src_alpha_blend_factor: attachment.src_alpha_blend_factor,
        dst_alpha_blend_factor: attachment.dst_alpha_blend_factor,
        alpha_blend_op: attachment.alpha_blend_op,
    }
}
