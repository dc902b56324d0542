//! Drops what only informs tools, for a device that lacks its extension.

use std::collections::HashSet;

use ashpipe_reflect::EntryPoint;
use rspirv::spirv::{Decoration, Op};

use crate::Change;
use crate::edit::{Decode, Editor, string};

const NON_SEMANTIC: &str = "SPV_KHR_non_semantic_info";
const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";
const HLSL: &str = "SPV_GOOGLE_hlsl_functionality1";
const USER_TYPE: &str = "SPV_GOOGLE_user_type";
/// Vulkan has no use for decorations with strings but the two above.
const DECORATE_STRING: &str = "SPV_GOOGLE_decorate_string";

pub(super) const NON_SEMANTIC_EXTENSIONS: &[&str] = &[NON_SEMANTIC];
pub(super) const FORWARD_REFERENCE_EXTENSIONS: &[&str] = &[FORWARD_REFERENCES];
pub(super) const REFLECTION_EXTENSIONS: &[&str] = &[HLSL, USER_TYPE, DECORATE_STRING];

pub(super) fn declares_any(entry: EntryPoint, extensions: &[&str]) -> bool {
    entry.module().extensions().any(|name| extensions.contains(&name))
}

pub(super) fn drop_non_semantic(editor: &mut Editor) {
    let sets = editor.source.imports(|name| name.starts_with("NonSemantic."));
    let count = drop_sets(editor, &sets);
    drop_extensions(editor, &[NON_SEMANTIC, FORWARD_REFERENCES], count);
}

/// The instructions of a set refer to each other, so the whole set goes.
pub(super) fn drop_forward_references(editor: &mut Editor) {
    let mut sets = HashSet::new();
    for inst in editor.source.instructions() {
        if inst.is(Op::ExtInstWithForwardRefsKHR) {
            sets.insert(inst.operand(2));
        }
    }
    let count = drop_sets(editor, &sets);
    drop_extensions(editor, FORWARD_REFERENCE_EXTENSIONS, count);
}

pub(super) fn drop_reflection(editor: &mut Editor) {
    const DECORATIONS: [Decoration; 3] =
        [Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer];
    let mut count = 0;
    for inst in editor.source.preamble() {
        let decoration = match inst.op() {
            Some(Op::DecorateString | Op::DecorateId) => inst.operand(1),
            Some(Op::MemberDecorateString) => inst.operand(2),
            _ => continue,
        };
        if DECORATIONS.iter().any(|&dropped| dropped as u32 == decoration) {
            editor.remove(inst);
            count += 1;
        }
    }
    drop_extensions(editor, REFLECTION_EXTENSIONS, count);
}

/// Removes some extended instruction sets, and returns how many instructions they had.
fn drop_sets(editor: &mut Editor, sets: &HashSet<u32>) -> usize {
    let mut removed = HashSet::new();
    let mut count = 0;
    for inst in editor.source.instructions() {
        let is_import = inst.is(Op::ExtInstImport) && sets.contains(&inst.operand(0));
        let is_member = inst.extended_set().is_some_and(|set| sets.contains(&set));
        if is_import || is_member {
            editor.remove(inst);
            removed.extend(inst.result());
            count += usize::from(is_member);
        }
    }
    editor.remove_annotations(|id| removed.contains(&id));
    count
}

fn drop_extensions(editor: &mut Editor, names: &[&str], instructions: usize) {
    let mut extensions = Vec::new();
    for inst in editor.source.all(Op::Extension) {
        let name = string(inst.operands());
        if names.contains(&name.as_str()) {
            editor.remove(inst);
            extensions.push(name);
        }
    }
    editor.report(Change::RemarksDropped { extensions, instructions });
}
