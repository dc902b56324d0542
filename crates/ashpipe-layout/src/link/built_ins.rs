//! Matching what passes between stages other than by location. Five-digit numbers are the ends of
//! valid usage ids.

use std::collections::HashSet;

use ashpipe_reflect::{Access, BuiltIn, EntryPoint, Stage, StorageClass, Type, TypeKind};

use crate::Fault;

/// `entries` form a graphics pipeline, and are sorted by stage.
pub(super) fn check(entries: &[EntryPoint], faults: &mut Vec<Fault>) {
    let mut previous = None;
    for &entry in entries {
        let problems = match (previous, entry.stage()) {
            (task, Stage::Mesh) => [payload_problem(task, entry), draw_index_problem(task, entry)],
            (Some(producer), Stage::Fragment) => [primitive_id_problem(producer, entry), None],
            (Some(producer), _) => [block_problem(producer, entry), None],
            (None, _) => [None, None],
        };
        for problem in problems.into_iter().flatten() {
            faults.push(Fault::between(entry, problem, previous));
        }
        previous = Some(entry);
    }
}

/// 12380.
fn payload_problem(task: Option<EntryPoint>, mesh: EntryPoint) -> Option<String> {
    let read = mesh.task_payload()?;
    let reads = format!("reads a payload of {} bytes (`{read}`)", mesh.task_payload_size());
    let Some(task) = task else { return Some(format!("{reads}, but there is no task stage")) };
    let Some(written) = task.task_payload() else {
        return Some(format!("{reads}, but the task stage passes none"));
    };
    if are_alike(written, read, &mut HashSet::new()) {
        return None;
    }
    let size = task.task_payload_size();
    Some(format!("{reads}, but the task stage passes another type, of {size} bytes (`{written}`)"))
}

/// `seen` holds the pairs met so far. Structs that share members would take exponential time.
fn are_alike(first: Type, second: Type, seen: &mut HashSet<(u32, u32)>) -> bool {
    if !seen.insert((first.id(), second.id())) {
        return true;
    }
    if first.part_count() != second.part_count() {
        return false;
    }
    match (first.kind(), second.kind()) {
        (TypeKind::Struct, TypeKind::Struct) => {
            let mut pairs = first.members().zip(second.members());
            pairs.all(|(own, other)| are_alike(own.ty(), other.ty(), seen))
        }
        (TypeKind::Array { element: own, .. }, TypeKind::Array { element: other, .. }) => {
            are_alike(own, other, seen)
        }
        (TypeKind::Struct | TypeKind::Array { .. }, _)
        | (_, TypeKind::Struct | TypeKind::Array { .. }) => false,
        _ => first.scalar() == second.scalar() && first.size() == second.size(),
    }
}

/// 09631.
fn draw_index_problem(task: Option<EntryPoint>, mesh: EntryPoint) -> Option<String> {
    if task.is_none() || !mesh.built_ins().any(|found| found.built_in() == BuiltIn::DRAW_INDEX) {
        return None;
    }
    let problem = "declares DrawIndex (`gl_DrawID`), which it does not have after a task stage; \
                   pass it on in the payload";
    Some(problem.into())
}

/// 00740 and 06264. Only these two stages have to provide it themselves.
fn primitive_id_problem(producer: EntryPoint, fragment: EntryPoint) -> Option<String> {
    let stage = producer.stage();
    if !matches!(stage, Stage::Geometry | Stage::Mesh) || producer.writes(BuiltIn::PRIMITIVE_ID) {
        return None;
    }
    for found in fragment.built_ins() {
        if found.built_in() == BuiltIn::PRIMITIVE_ID && found.access().contains(Access::READ) {
            let problem = format!(
                "reads PrimitiveId (`gl_PrimitiveID`), which the {stage} stage does not write"
            );
            return Some(problem);
        }
    }
    None
}

/// 08746. Blocks match whole, whichever members are used.
fn block_problem(producer: EntryPoint, consumer: EntryPoint) -> Option<String> {
    let written = block_members(producer, StorageClass::OUTPUT);
    let read = block_members(consumer, StorageClass::INPUT);
    if written.is_empty() || read.is_empty() || written == read {
        return None;
    }
    Some(format!(
        "takes a `gl_PerVertex` of {read:?}, but the {} stage gives one of {written:?}; declare \
         the block alike in both",
        producer.stage()
    ))
}

fn block_members(entry: EntryPoint, class: StorageClass) -> Vec<BuiltIn> {
    let mut members = Vec::new();
    for found in entry.built_ins() {
        if found.storage_class() == class && found.member().is_some() {
            members.push(found.built_in());
        }
    }
    members
}
