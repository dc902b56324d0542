//! Refusing numbers that Vulkan does not define. Any of ash's enumerations can be made from one.

use ash::vk;

use super::State;

pub(super) fn check(state: &State, problems: &mut Vec<String>) {
    let mut check = |what: &str, value: i32, last: i32| {
        if !(0..=last).contains(&value) {
            problems.push(format!("{value} is not {what} that Vulkan defines"));
        }
    };
    if let Some(topology) = state.assembly.topology {
        check("a topology", topology.as_raw(), vk::PrimitiveTopology::PATCH_LIST.as_raw());
    }
    // Those of extensions are higher, and their blocks see to them.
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
            check("a blend operation", equation.op.as_raw(), i32::MAX);
            for factor in [equation.source, equation.target] {
                let last = vk::BlendFactor::ONE_MINUS_SRC1_ALPHA.as_raw();
                check("a blend factor", factor.as_raw(), last);
            }
        }
    }
    problems.dedup();
}
