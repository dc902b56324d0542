//! Has a geometry shader say how often it runs. SPIR-V has a default, and Vulkan has none (00715).

use ashpipe_reflect::{EntryPoint, Stage};
use rspirv::dr::Operand;
use rspirv::spirv::{ExecutionMode, Op};

use crate::Change;
use crate::edit::{Editor, Section};

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    entry.stage() == Stage::Geometry && entry.modes().invocations.is_none()
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) {
    let operands = [
        Operand::IdRef(entry.function_id()),
        ExecutionMode::Invocations.into(),
        Operand::LiteralBit32(1),
    ];
    editor.append(Section::Modes).emit(Op::ExecutionMode, None, None, operands);
    editor.report(Change::InvocationsStated);
}
