//! Hides a source language that older tools refuse.

use ashpipe_reflect::EntryPoint;
use rspirv::spirv::{Op, SourceLanguage};

use crate::Change;
use crate::edit::{Decode, Editor};

/// The last that was registered before Vulkan 1.3.261.
const LAST_OLD_LANGUAGE: u32 = SourceLanguage::SYCL as u32;

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    entry.module().newest_source_language() > LAST_OLD_LANGUAGE
}

pub(super) fn apply(editor: &mut Editor) {
    let source = editor.source;
    for inst in source.all(Op::Source).filter(|inst| inst.operand(0) > LAST_OLD_LANGUAGE) {
        editor.replace(inst).patch(inst, [(0, SourceLanguage::Unknown as u32)]);
        editor.report(Change::SourceLanguageHidden { language: inst.operand(0) });
    }
}
