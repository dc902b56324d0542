//! Drops the names that older Mesa drivers trip over in an `OpCopyLogical`.

use ashpipe_reflect::EntryPoint;
use rspirv::spirv::Op;

use crate::Change;
use crate::edit::{Decode, Editor, Source, reachable};

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) {
    let source = editor.source;
    let functions = source.call_tree([entry.function_id()]);
    let code = functions.iter().flat_map(|&function| source.function(function));
    let copied = code.filter(|inst| inst.is(Op::CopyLogical)).flat_map(|copy| {
        let original = source.definition(copy.operand(2));
        original.map(|original| original.operand(0)).into_iter().chain([copy.operand(0)])
    });
    let mut types = reachable(copied, |ty| parts(source, ty).iter().copied());
    types.retain(|&ty| source.defined_by(Op::TypeStruct, ty).is_some());

    let names = source.all(Op::Name).chain(source.all(Op::MemberName));
    let dropped = Vec::from_iter(names.filter(|name| types.contains(&name.operand(0))));
    for name in &dropped {
        editor.replace(name);
    }
    if !dropped.is_empty() {
        editor.report(Change::CopiedNamesDropped { count: dropped.len() });
    }
}

/// The types that are copied along with `ty`.
fn parts<'a>(source: &Source<'a>, ty: u32) -> &'a [u32] {
    match source.definition(ty).map(|definition| (definition.op(), definition.operands())) {
        Some((Some(Op::TypeStruct), [_, members @ ..])) => members,
        Some((Some(Op::TypeArray), [_, element, ..])) => std::slice::from_ref(element),
        _ => &[],
    }
}
