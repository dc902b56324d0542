//! What both forms of output say, in the same words.

use std::collections::HashSet;

use ashpipe_reflect::{Access, ExecutionModes, Module, Qualifiers, Type, TypeKind};
use serde_json::{Value, json};

pub(super) fn access(access: Access) -> Vec<String> {
    access.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

pub(super) fn qualifiers(qualifiers: Qualifiers) -> Vec<String> {
    qualifiers.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// The modes that are declared, by name.
pub(super) fn modes(modes: &ExecutionModes) -> Vec<(&'static str, Value)> {
    // Each of these is null if it is not declared.
    let mut declared = vec![
        ("input", json!(modes.input.map(|primitive| format!("{primitive:?}")))),
        ("output", json!(modes.output.map(|primitive| format!("{primitive:?}")))),
        ("output_vertices", json!(modes.output_vertices)),
        ("output_primitives", json!(modes.output_primitives)),
        ("invocations", json!(modes.invocations)),
        ("spacing", json!(modes.spacing.map(|spacing| spacing.to_string()))),
        ("clockwise", json!(modes.clockwise)),
    ];
    declared.retain(|(_, value)| !value.is_null());

    let flags = [
        ("point_mode", modes.point_mode),
        ("early_fragment_tests", modes.early_fragment_tests),
        ("depth_replacing", modes.depth_replacing),
        ("transform_feedback", modes.transform_feedback),
        ("quad_derivatives", modes.quad_derivatives),
        ("linear_derivatives", modes.linear_derivatives),
        ("subgroup_uniform_control_flow", modes.subgroup_uniform_control_flow),
        ("post_depth_coverage", modes.post_depth_coverage),
        ("wide_indexing", modes.wide_indexing),
    ];
    for (name, is_set) in flags {
        if is_set {
            declared.push((name, json!(true)));
        }
    }

    if !modes.float_controls.is_empty() {
        let controls = modes.float_controls.iter().map(|(mode, bits)| (format!("{mode:?}"), bits));
        declared.push(("float_controls", json!(controls.collect::<Vec<_>>())));
    }
    declared
}

/// The struct that a `ty` is, holds or points at.
pub(super) fn struct_in(ty: Type<'_>) -> Option<Type<'_>> {
    let inner = match ty.innermost().kind() {
        TypeKind::Pointer { pointee, .. } => pointee?.innermost(),
        _ => ty.innermost(),
    };
    match inner.kind() {
        TypeKind::Struct => Some(inner),
        _ => None,
    }
}

/// The structs that blocks are made of. Each comes once: spelling them out wherever they are used
/// could take exponential space.
pub(super) fn structs(module: &Module) -> Vec<Type<'_>> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for block in module.blocks() {
        if seen.insert(block.ty().id()) {
            found.push(block.ty());
        }
    }
    // What is reached through an untyped pointer or a heap has no block of its own.
    let mut views: Vec<_> = module.untyped_views().map(|(_, view)| view).collect();
    for entry in module.entry_points() {
        views.extend(entry.heap_uses().filter_map(|used| used.ty));
    }
    for view in views {
        if let Some(ty) = struct_in(view)
            && seen.insert(ty.id())
        {
            found.push(ty);
        }
    }

    // The list is its own work queue. Pointers can make a cycle, which `seen` also ends.
    let mut next = 0;
    while let Some(&outer) = found.get(next) {
        for member in outer.members() {
            if let Some(inner) = struct_in(member.ty())
                && seen.insert(inner.id())
            {
                found.push(inner);
            }
        }
        next += 1;
    }
    found
}
