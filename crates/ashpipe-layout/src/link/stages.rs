//! Which stages may stand together.

use ashpipe_reflect::{EntryPoint, Primitive, Stage};

use crate::{Fault, PipelineKind};

/// Whether `entries`, sorted by stage, form a pipeline of `kind`.
pub(super) fn check(kind: PipelineKind, entries: &[EntryPoint], faults: &mut Vec<Fault>) -> bool {
    let known = faults.len();
    let mut fault = |problem: String| faults.push(Fault::Stages(problem));
    let Some(first) = entries.first() else {
        fault("there is no entry point".into());
        return false;
    };
    for stranger in entries.iter().filter(|entry| PipelineKind::of(entry.stage()) != kind) {
        fault(format!("the {stranger} cannot join the {first} in a {kind} pipeline"));
    }
    for same in entries.chunk_by(|a, b| a.stage() == b.stage()) {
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
    for (stage, partner) in [
        (Stage::TessControl, Stage::TessEval),
        (Stage::TessEval, Stage::TessControl),
        (Stage::Task, Stage::Mesh),
    ] {
        if has(stage) && !has(partner) {
            fault(format!("a {stage} stage needs a {partner} stage"));
        }
    }
    if has(Stage::Mesh) && first.stage() < Stage::Task {
        fault(format!("a mesh stage cannot be combined with a {} stage", first.stage()));
    }
    faults.len() == known
}

/// Checks that the tessellation stages agree with each other and with the geometry stage.
pub(super) fn check_modes(entries: &[EntryPoint], faults: &mut Vec<Fault>) {
    let modes = |stage| entries.iter().find(|entry| entry.stage() == stage).map(EntryPoint::modes);
    let (Some(control), Some(eval)) = (modes(Stage::TessControl), modes(Stage::TessEval)) else {
        return;
    };
    let mut fault = |problem: Option<String>| faults.extend(problem.map(Fault::Stages));
    fault(disagreement("domain", control.input, eval.input));
    fault(disagreement("output patch size", control.output_vertices, eval.output_vertices));
    fault(disagreement("spacing", control.spacing, eval.spacing));
    fault(disagreement("clockwise winding", control.clockwise, eval.clockwise));

    let missing = |what| format!("neither tess_control nor tess_eval declares the {what}");
    let domain = control.input.or(eval.input);
    fault(domain.is_none().then(|| missing("domain")));
    let patch_size = control.output_vertices.or(eval.output_vertices);
    fault(patch_size.is_none().then(|| missing("output patch size")));

    let made = match domain {
        _ if control.point_mode || eval.point_mode => Primitive::Points,
        Some(Primitive::Isolines) => Primitive::Lines,
        _ => Primitive::Triangles,
    };
    let taken = modes(Stage::Geometry).and_then(|geometry| geometry.input);
    fault(taken.filter(|&taken| taken != made).map(|taken| {
        format!("tessellation makes {made:?}, but the geometry stage takes {taken:?}")
    }));
}

fn disagreement<T>(what: &str, control: Option<T>, eval: Option<T>) -> Option<String>
where
    T: PartialEq + std::fmt::Debug,
{
    let (control, eval) = control.zip(eval).filter(|(control, eval)| control != eval)?;
    Some(format!("the {what} is {control:?} in tess_control, but {eval:?} in tess_eval"))
}
