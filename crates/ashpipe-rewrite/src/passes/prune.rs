//! Drops unused resources from an entry point's list.

use std::collections::HashSet;

use ashpipe_reflect::EntryPoint;
use rspirv::spirv::Op;

use crate::Change;
use crate::edit::{Decode, Editor, Interface, Source};

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) {
    let mut unused: HashSet<_> = entry.listed_unused().collect();
    // Code can reach a resource without naming it, through a pointer initialized with it.
    for variable in editor.source.all(Op::Variable) {
        let initializer = variable.operand(3);
        unused.remove(&initializer);
    }
    let mut interface = Interface::of(editor.source, entry);
    unlist(editor, &mut interface, |id| unused.contains(&id));
    interface.save(editor);
}

pub(super) fn unlist(
    editor: &mut Editor,
    interface: &mut Interface,
    is_unused: impl Fn(u32) -> bool,
) {
    // Before SPIR-V 1.4 a variable may be listed twice.
    let mut reported = HashSet::new();
    for id in interface.variables.extract_if(.., |id| is_unused(*id)) {
        if reported.insert(id) {
            editor.report(Change::Unlisted { variable: label(editor.source, id) });
        }
    }
}

/// A nameless block goes by the name of its type.
fn label(source: &Source, variable: u32) -> String {
    match source.variable(variable) {
        Ok((_, ty)) if source.name(variable).is_none() && source.name(ty).is_some() => {
            source.label(ty)
        }
        _ => source.label(variable),
    }
}
