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
pub(super) fn modes(modes: &ExecutionModes) -> impl Iterator<Item = (&'static str, Value)> + use<> {
    let flag = |is_set: bool| json!(is_set.then_some(true));
    let float_controls =
        modes.float_controls.iter().map(|(mode, bits)| (format!("{mode:?}"), bits));
    let float_controls = Some(float_controls.collect::<Vec<_>>()).filter(|all| !all.is_empty());
    let all = [
        ("input", json!(modes.input.map(|primitive| format!("{primitive:?}")))),
        ("output", json!(modes.output.map(|primitive| format!("{primitive:?}")))),
        ("output_vertices", json!(modes.output_vertices)),
        ("output_primitives", json!(modes.output_primitives)),
        ("invocations", json!(modes.invocations)),
        ("spacing", json!(modes.spacing.map(|spacing| spacing.to_string()))),
        ("clockwise", json!(modes.clockwise)),
        ("point_mode", flag(modes.point_mode)),
        ("early_fragment_tests", flag(modes.early_fragment_tests)),
        ("depth_replacing", flag(modes.depth_replacing)),
        ("transform_feedback", flag(modes.transform_feedback)),
        ("float_controls", json!(float_controls)),
    ];
    all.into_iter().filter(|(_, value)| !value.is_null())
}

/// The struct that a `ty` is, holds or points at.
pub(super) fn struct_in(ty: Type<'_>) -> Option<Type<'_>> {
    let inner = match ty.innermost().kind() {
        TypeKind::Pointer { pointee, .. } => pointee?.innermost(),
        _ => ty.innermost(),
    };
    matches!(inner.kind(), TypeKind::Struct).then_some(inner)
}

/// The structs that blocks are made of. Each comes once: spelling them out wherever they are used
/// could take exponential space.
pub(super) fn structs(module: &Module) -> Vec<Type<'_>> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> =
        module.blocks().map(|block| block.ty()).filter(|ty| seen.insert(ty.id())).collect();
    let mut next = 0;
    while let Some(&outer) = found.get(next) {
        let inner = outer.members().filter_map(|member| struct_in(member.ty()));
        found.extend(inner.filter(|ty| seen.insert(ty.id())));
        next += 1;
    }
    found
}
