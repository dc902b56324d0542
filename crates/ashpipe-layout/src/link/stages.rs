//! Which stages may stand together.

use ashpipe_reflect::{Capability, EntryPoint, ExecutionModes, Primitive, Stage};

use crate::{Fault, PipelineKind};

/// Each pair is a stage, and another that it cannot run without.
const PARTNERS: [(Stage, Stage); 3] = [
    (Stage::TessControl, Stage::TessEval),
    (Stage::TessEval, Stage::TessControl),
    (Stage::Task, Stage::Mesh),
];

/// Whether `entries`, sorted by stage, form a pipeline of `kind`.
pub(super) fn check(kind: PipelineKind, entries: &[EntryPoint], faults: &mut Vec<Fault>) -> bool {
    let earlier_faults = faults.len();
    let mut fault = |problem: String| faults.push(Fault::Stages(problem));
    let Some(first) = entries.first() else {
        fault("there is no entry point".into());
        return false;
    };
    for stranger in entries.iter().filter(|entry| PipelineKind::of(entry.stage()) != kind) {
        fault(format!("the {stranger} cannot join the {first} in a {kind} pipeline"));
    }
    for same in entries.chunk_by(|a, b| a.stage() == b.stage()) {
        // Only a ray-tracing pipeline may have several shaders of one stage.
        if let [one, other, ..] = same
            && !one.stage().is_ray_tracing()
        {
            fault(format!("the {one} and the {other} are of one stage; choose one"));
        }
    }

    let has = |stage| entries.iter().any(|entry| entry.stage() == stage);
    match kind {
        PipelineKind::RayTracing if !has(Stage::RayGen) => {
            fault("ray tracing needs a raygen stage".into());
        }
        PipelineKind::Graphics if !has(Stage::Vertex) && !has(Stage::Mesh) => {
            fault(format!("the {first} needs a vertex or mesh stage"));
        }
        _ => {}
    }
    for (stage, partner) in PARTNERS {
        if has(stage) && !has(partner) {
            fault(format!("a {stage} stage needs a {partner} stage"));
        }
    }
    // The stages that sort before `Task` are vertex to geometry, which mesh shading replaces.
    if has(Stage::Mesh) && first.stage() < Stage::Task {
        fault(format!("a mesh stage cannot be combined with a {} stage", first.stage()));
    }
    if let [task, mesh, ..] = entries
        && task.stage() == Stage::Task
        && mesh.stage() == Stage::Mesh
        && is_nvidias(task) != is_nvidias(mesh)
    {
        fault("of the task and mesh stages, only one is written for NVIDIA's own extension".into());
    }
    faults.len() == earlier_faults
}

fn is_nvidias(entry: &EntryPoint) -> bool {
    entry.module().capabilities().contains(&Capability::MESH_SHADING_NV)
}

/// SPIR-V allows a count of 0, and Vulkan does not (00713 to 00715).
pub(super) fn check_counts(entries: &[EntryPoint], faults: &mut Vec<Fault>) {
    for entry in entries {
        let stage = entry.stage();
        if !matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry) {
            continue;
        }
        let modes = entry.modes();
        let is_silent = stage == Stage::Geometry && modes.output_vertices.is_none();
        if is_silent || modes.output_vertices == Some(0) {
            faults.push(Fault::between(*entry, "has room for no vertices", None));
        }
        if modes.invocations == Some(0) {
            faults.push(Fault::between(*entry, "has no invocations", None));
        }
    }
}

/// Only the last stage before the rasterizer can have transform feedback, and no mesh stage (02317,
/// 02318, 02322).
pub(super) fn check_captures(entries: &[EntryPoint], faults: &mut Vec<Fault>) {
    let before_fragment = entries.partition_point(|entry| entry.stage() < Stage::Fragment);
    for (position, entry) in entries[..before_fragment].iter().enumerate() {
        let can_capture = position + 1 == before_fragment && entry.stage() != Stage::Mesh;
        if !can_capture && entry.modes().transform_feedback {
            let problem = "has transform feedback, which only the last vertex, tessellation or \
                           geometry stage can have";
            faults.push(Fault::between(*entry, problem, None));
        }
    }
}

/// Checks that the tessellation stages agree with each other and with the geometry stage.
pub(super) fn check_tessellation(entries: &[EntryPoint], faults: &mut Vec<Fault>) {
    let Some(control) = modes_of(entries, Stage::TessControl) else { return };
    let Some(eval) = modes_of(entries, Stage::TessEval) else { return };

    // Vulkan lets either stage declare these modes: GLSL has most of them in the evaluation stage,
    // and HLSL in the control stage. If both declare one, they must agree.
    check_agreement("domain", control.input, eval.input, faults);
    check_agreement("output patch size", control.output_vertices, eval.output_vertices, faults);
    check_agreement("spacing", control.spacing, eval.spacing, faults);
    check_agreement("clockwise winding", control.clockwise, eval.clockwise, faults);

    let domain = control.input.or(eval.input);
    if domain.is_none() {
        faults.push(undeclared_mode("domain"));
    }
    if control.output_vertices.is_none() && eval.output_vertices.is_none() {
        faults.push(undeclared_mode("output patch size"));
    }

    let made = if control.point_mode || eval.point_mode {
        Primitive::Points
    } else if domain == Some(Primitive::Isolines) {
        Primitive::Lines
    } else {
        // The tessellator cuts quads into triangles too.
        Primitive::Triangles
    };
    if let Some(geometry) = modes_of(entries, Stage::Geometry)
        && let Some(taken) = geometry.input
        && taken != made
    {
        let problem =
            format!("tessellation makes {made:?}, but the geometry stage takes {taken:?}");
        faults.push(Fault::Stages(problem));
    }
}

fn modes_of(entries: &[EntryPoint], stage: Stage) -> Option<ExecutionModes> {
    entries.iter().find(|entry| entry.stage() == stage).map(EntryPoint::modes)
}

fn check_agreement<T>(what: &str, control: Option<T>, eval: Option<T>, faults: &mut Vec<Fault>)
where
    T: PartialEq + std::fmt::Debug,
{
    if let Some(control) = control
        && let Some(eval) = eval
        && control != eval
    {
        let problem =
            format!("the {what} is {control:?} in tess_control, but {eval:?} in tess_eval");
        faults.push(Fault::Stages(problem));
    }
}

fn undeclared_mode(what: &str) -> Fault {
    Fault::Stages(format!("neither tess_control nor tess_eval declares the {what}"))
}
