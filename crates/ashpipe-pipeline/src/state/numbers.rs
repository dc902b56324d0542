//! Refusing numbers that Vulkan does not define. Any of ash's enumerations can be made from one.

use ash::vk;

use super::{Problems, State, advanced_blend};

pub(super) fn check(state: &State, problems: &mut Problems) {
    let mut check = |what: &str, value: i32, last: i32| {
        if !(0..=last).contains(&value) {
            problems.push(format!("{value} is not {what} that Vulkan defines"));
        }
    };
    if let Some(topology) = state.assembly.topology {
        check("a topology", topology.as_raw(), vk::PrimitiveTopology::PATCH_LIST.as_raw());
    }
    let origin = state.tessellation.origin;
    check("a domain origin", origin.as_raw(), vk::TessellationDomainOrigin::LOWER_LEFT.as_raw());
    if let Some(extended) = &state.extended {
        let last = vk::ConservativeRasterizationModeEXT::UNDERESTIMATE;
        check("a conservative mode", extended.conservative.mode.as_raw(), last.as_raw());
        let last = vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH;
        check("a line mode", extended.lines.mode.as_raw(), last.as_raw());
        let last = vk::ProvokingVertexModeEXT::LAST_VERTEX;
        check("a provoking vertex", extended.vertices.provoking.as_raw(), last.as_raw());
        let last = vk::BlendOverlapEXT::CONJOINT;
        check("a blend overlap", extended.advanced_blend.overlap.as_raw(), last.as_raw());
        for combiner in extended.shading_rate.combiners {
            check(
                "a combiner",
                combiner.as_raw(),
                vk::FragmentShadingRateCombinerOpKHR::MUL.as_raw(),
            );
        }
    }
    // Those of extensions are higher, and their block sees to them.
    check("a polygon mode", state.raster.polygon_mode.as_raw(), i32::MAX);
    let both_faces = vk::CullModeFlags::FRONT_AND_BACK.as_raw();
    check("a cull mode", state.raster.cull.as_raw() as i32, both_faces as i32);
    check("a front face", state.raster.front_face.as_raw(), vk::FrontFace::CLOCKWISE.as_raw());
    check("a logic operation", state.output.logic_op.as_raw(), vk::LogicOp::SET.as_raw());

    let last_comparison = vk::CompareOp::ALWAYS.as_raw();
    check("a comparison", state.depth_stencil.compare.as_raw(), last_comparison);
    if let Some(faces) = &state.depth_stencil.stencil {
        for face in [&faces.front, &faces.back] {
            check("a comparison", face.compare.as_raw(), last_comparison);
            for op in [face.fail, face.pass, face.depth_fail] {
                let last = vk::StencilOp::DECREMENT_AND_WRAP.as_raw();
                check("a stencil operation", op.as_raw(), last);
            }
        }
    }

    for target in &state.output.colors {
        let Some(blend) = target.blend else { continue };
        for equation in [blend.color, blend.alpha] {
            if !advanced_blend::OPERATIONS.contains(&equation.op) {
                check("a blend operation", equation.op.as_raw(), vk::BlendOp::MAX.as_raw());
            }
            for factor in [equation.source, equation.target] {
                let last = vk::BlendFactor::ONE_MINUS_SRC1_ALPHA.as_raw();
                check("a blend factor", factor.as_raw(), last);
            }
        }
    }
}
