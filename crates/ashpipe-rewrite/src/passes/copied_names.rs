//! Drops the names that older Mesa drivers trip over in an `OpCopyLogical`.

use ashpipe_reflect::EntryPoint;
use rspirv::spirv::Op;

use crate::Change;
use crate::edit::{Decode, Editor, Source, reachable};

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) {
    let source = editor.source;
    let copied = copied_types(source, entry);
    let mut types = reachable(copied, |ty| parts(source, ty).iter().copied());
    types.retain(|&ty| source.defined_by(Op::TypeStruct, ty).is_some());

    let names = source.all(Op::Name).chain(source.all(Op::MemberName));
    let dropped: Vec<_> = names.filter(|name| types.contains(&name.operand(0))).collect();
    for name in &dropped {
        editor.remove(name);
    }
    if !dropped.is_empty() {
        editor.report(Change::CopiedNamesDropped { count: dropped.len() });
    }
}

/// The types on both sides of each `OpCopyLogical` that the entry point reaches.
fn copied_types(source: &Source, entry: EntryPoint) -> Vec<u32> {
    let mut types = Vec::new();
    for function in source.call_tree([entry.function_id()]) {
        for copy in source.function(function).iter().filter(|inst| inst.is(Op::CopyLogical)) {
            // An instruction with a value has that value's type as its first operand.
            if let Some(original) = source.definition(copy.operand(2)) {
                types.push(original.operand(0));
            }
            types.push(copy.operand(0));
        }
    }
    types
}

/// The types that are copied along with `ty`.
fn parts<'a>(source: &Source<'a>, ty: u32) -> &'a [u32] {
    let Some(definition) = source.definition(ty) else { return &[] };
    match (definition.op(), definition.operands()) {
        (Some(Op::TypeStruct), [_, members @ ..]) => members,
        (Some(Op::TypeArray), [_, element, ..]) => std::slice::from_ref(element),
        _ => &[],
    }
}
