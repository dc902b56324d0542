//! Recording dynamic state.

use ash::vk;

use super::Functions;
use crate::plan::Setting;

/// # Safety
///
/// `commands` is recording on `device`, whose `functions` these are. `setting` is of a plan for it.
#[inline]
#[rustfmt::skip]
pub(crate) unsafe fn record(setting: &Setting, device: &ash::Device, functions: &Functions, commands: vk::CommandBuffer) {
    use Setting::*;
    let objects = &functions.objects;
    // SAFETY: the caller's promise. A plan has only the settings that its device has commands for,
    // and each list is given with its own length.
    unsafe {
        match *setting {
            VertexInput(ref bindings, ref attributes) => (objects.cmd_set_vertex_input_ext)(
                commands, bindings.len() as u32, bindings.as_ptr(), attributes.len() as u32, attributes.as_ptr(),
            ),
            Topology(topology) => (objects.cmd_set_primitive_topology_ext)(commands, topology),
            PrimitiveRestart(on) => (objects.cmd_set_primitive_restart_enable_ext)(commands, on.into()),
            PatchPoints(count) => (objects.cmd_set_patch_control_points_ext)(commands, count),
            DomainOrigin(origin) => (objects.cmd_set_tessellation_domain_origin_ext)(commands, origin),
            Stream(stream) => (objects.cmd_set_rasterization_stream_ext)(commands, stream),

            Discard(on) => (objects.cmd_set_rasterizer_discard_enable_ext)(commands, on.into()),
            PolygonMode(mode) => (objects.cmd_set_polygon_mode_ext)(commands, mode),
            CullMode(faces) => (objects.cmd_set_cull_mode_ext)(commands, faces),
            FrontFace(winding) => (objects.cmd_set_front_face_ext)(commands, winding),
            LineWidth(width) => device.cmd_set_line_width(commands, width),
            LineMode(mode) => (objects.cmd_set_line_rasterization_mode_ext)(commands, mode),
            StippleEnable(on) => (objects.cmd_set_line_stipple_enable_ext)(commands, on.into()),
            Stipple { factor, pattern } => (functions.lines.cmd_set_line_stipple_khr)(commands, factor, pattern),
            ProvokingVertex(mode) => (objects.cmd_set_provoking_vertex_mode_ext)(commands, mode),
            ConservativeMode(mode) => (objects.cmd_set_conservative_rasterization_mode_ext)(commands, mode),
            ExtraSize(size) => (objects.cmd_set_extra_primitive_overestimation_size_ext)(commands, size),
            DepthClamp(on) => (objects.cmd_set_depth_clamp_enable_ext)(commands, on.into()),
            DepthClampToViewport => {
                const VIEWPORT_RANGE: i32 = 0;
                if let Some(set_range) = functions.depth_clamp_range {
                    set_range(commands, VIEWPORT_RANGE, std::ptr::null());
                }
            }
            DepthClip(on) => (objects.cmd_set_depth_clip_enable_ext)(commands, on.into()),
            NegativeOneToOne(on) => (objects.cmd_set_depth_clip_negative_one_to_one_ext)(commands, on.into()),
            DepthBiasEnable(on) => (objects.cmd_set_depth_bias_enable_ext)(commands, on.into()),
            DepthBias { constant, clamp, slope } => device.cmd_set_depth_bias(commands, constant, clamp, slope),
            ShadingRate(size, combiners) => (functions.shading_rate.cmd_set_fragment_shading_rate_khr)(commands, &size, &combiners),

            Samples(samples) => (objects.cmd_set_rasterization_samples_ext)(commands, samples),
            SampleMask(samples, ref words) => (objects.cmd_set_sample_mask_ext)(commands, samples, words.as_ptr()),
            AlphaToCoverage(on) => (objects.cmd_set_alpha_to_coverage_enable_ext)(commands, on.into()),
            AlphaToOne(on) => (objects.cmd_set_alpha_to_one_enable_ext)(commands, on.into()),
            SampleLocationsEnable(on) => (objects.cmd_set_sample_locations_enable_ext)(commands, on.into()),
            SampleLocations(ref locations, ref points) => {
                if let Some(pattern) = locations.raw_pattern(points) {
                    (functions.sample_locations.cmd_set_sample_locations_ext)(commands, &pattern);
                }
            }

            DepthTest(on) => (objects.cmd_set_depth_test_enable_ext)(commands, on.into()),
            DepthWrite(on) => (objects.cmd_set_depth_write_enable_ext)(commands, on.into()),
            DepthCompare(op) => (objects.cmd_set_depth_compare_op_ext)(commands, op),
            BoundsTest(on) => (objects.cmd_set_depth_bounds_test_enable_ext)(commands, on.into()),
            Bounds { min, max } => device.cmd_set_depth_bounds(commands, min, max),
            StencilTest(on) => (objects.cmd_set_stencil_test_enable_ext)(commands, on.into()),
            StencilOps(faces, ops) => (objects.cmd_set_stencil_op_ext)(
                commands, faces, ops.fail_op, ops.pass_op, ops.depth_fail_op, ops.compare_op,
            ),
            StencilCompareMask(faces, mask) => device.cmd_set_stencil_compare_mask(commands, faces, mask),
            StencilWriteMask(faces, mask) => device.cmd_set_stencil_write_mask(commands, faces, mask),
            StencilReference(faces, value) => device.cmd_set_stencil_reference(commands, faces, value),

            LogicOpEnable(on) => (objects.cmd_set_logic_op_enable_ext)(commands, on.into()),
            LogicOp(op) => (objects.cmd_set_logic_op_ext)(commands, op),
            BlendEnables(ref all) => (objects.cmd_set_color_blend_enable_ext)(commands, 0, all.len() as u32, all.as_ptr()),
            BlendEquations(first, ref all) => (objects.cmd_set_color_blend_equation_ext)(commands, first, all.len() as u32, all.as_ptr()),
            BlendAdvanced(target, ref blend) => (objects.cmd_set_color_blend_advanced_ext)(commands, target, 1, blend),
            BlendConstants(ref color) => device.cmd_set_blend_constants(commands, color),
            WriteMasks(ref all) => (objects.cmd_set_color_write_mask_ext)(commands, 0, all.len() as u32, all.as_ptr()),
            WriteEnables(ref all) => (functions.color_write.cmd_set_color_write_enable_ext)(commands, all.len() as u32, all.as_ptr()),

            NoFeedbackLoop => (functions.feedback_loop.cmd_set_attachment_feedback_loop_enable_ext)(commands, vk::ImageAspectFlags::NONE),
            NoDiscardRectangles => (functions.discard_rectangles.cmd_set_discard_rectangle_enable_ext)(commands, vk::FALSE),
            NoViewportScaling => (objects.cmd_set_viewport_w_scaling_enable_nv)(commands, vk::FALSE),
            NoViewportSwizzle(ref all) => (objects.cmd_set_viewport_swizzle_nv)(commands, 0, all.len() as u32, all.as_ptr()),
            NoExclusiveScissors(ref all) => (functions.exclusive_scissors.cmd_set_exclusive_scissor_enable_nv)(commands, 0, all.len() as u32, all.as_ptr()),
            NoCoverageToColor => (objects.cmd_set_coverage_to_color_enable_nv)(commands, vk::FALSE),
            NoCoverageModulation => (objects.cmd_set_coverage_modulation_mode_nv)(commands, vk::CoverageModulationModeNV::NONE),
            NoCoverageReduction => (objects.cmd_set_coverage_reduction_mode_nv)(commands, vk::CoverageReductionModeNV::MERGE),
            NoRepresentativeTest => (objects.cmd_set_representative_fragment_test_enable_nv)(commands, vk::FALSE),
            NoShadingRateImage => (objects.cmd_set_shading_rate_image_enable_nv)(commands, vk::FALSE),
            NoSampleOrder => (functions.shading_rate_image.cmd_set_coarse_sample_order_nv)(
                commands, vk::CoarseSampleOrderTypeNV::DEFAULT, 0, std::ptr::null(),
            ),
        }
    }
}
