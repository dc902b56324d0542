//! Gives an entry point a fixed workgroup size.

use ashpipe_reflect::EntryPoint;
use ashpipe_reflect::binary::Instruction;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use crate::edit::{Decode, Editor, Footprint, Section};
use crate::{Change, Reason};

pub(super) fn is_needed(entry: EntryPoint, size: [u32; 3]) -> bool {
    if !entry.stage().has_workgroups() {
        return false;
    }
    entry.workgroup_size() != Some(size) || !entry.workgroup_size_constants().is_empty()
}

/// Execution modes belong to a function, which several entry points may start at.
pub(super) fn footprint(entry: EntryPoint) -> Footprint {
    Footprint { functions: [entry.function_id()].into(), ..Footprint::default() }
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint, size: [u32; 3]) -> Result<(), Reason> {
    if size.contains(&0) {
        return Err(Reason::EmptyWorkgroup);
    }
    let source = editor.source;
    let function = entry.function_id();
    for inst in source.preamble() {
        let is_own_size = match inst.op() {
            Some(Op::ExecutionMode) => inst.operand(1) == ExecutionMode::LocalSize as u32,
            Some(Op::ExecutionModeId) => inst.operand(1) == ExecutionMode::LocalSizeId as u32,
            _ => false,
        };
        if is_own_size && inst.operand(0) == function {
            editor.remove(inst);
        }
    }
    let mut operands = vec![Operand::IdRef(function), ExecutionMode::LocalSize.into()];
    operands.extend(size.map(Operand::LiteralBit32));
    editor.append(Section::Modes).emit(Op::ExecutionMode, None, None, operands);

    // The built-in takes precedence over the mode, and the code may read it.
    for decoration in source.all(Op::Decorate) {
        if is_size_built_in(decoration) {
            replace_built_in(editor, decoration.operand(0), size)?;
        }
    }
    editor.report(Change::WorkgroupSizeSet { size });
    Ok(())
}

pub(crate) fn is_size_built_in(decoration: &Instruction) -> bool {
    decoration.operand(1) == Decoration::BuiltIn as u32
        && decoration.operand(2) == BuiltIn::WorkgroupSize as u32
}

fn replace_built_in(editor: &mut Editor, id: u32, size: [u32; 3]) -> Result<(), Reason> {
    let source = editor.source;
    let unexpected = || source.unexpected(id, "a constant vector");
    let definition = source.definition(id).ok_or_else(unexpected)?;
    let vector_type = definition.operand(0);
    let vector = source.defined_by(Op::TypeVector, vector_type).ok_or_else(unexpected)?;

    // They go in its place, as other constants may be computed from it.
    let sides = editor.new_ids::<3>();
    let code = editor.replace(definition);
    for (side, value) in sides.into_iter().zip(size) {
        code.emit(
            Op::Constant,
            Some(vector.operand(1)),
            Some(side),
            [Operand::LiteralBit32(value)],
        );
    }
    code.value(Op::ConstantComposite, vector_type, id, &sides);
    Ok(())
}
