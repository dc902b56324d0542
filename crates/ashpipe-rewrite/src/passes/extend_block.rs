//! Adds two floats to a block of push constants, without changing what existing code sees of it.

use std::collections::HashSet;

use ashpipe_reflect::{Block, Type};
use rspirv::dr::Operand;
use rspirv::spirv::{Op, StorageClass};

use crate::Reason;
use crate::edit::{Decode, Editor, Section};

/// Gives the variable a copy of its struct with two more members, and returns the copy's id. The
/// struct itself stays, since buffers and values may be using it too.
pub(super) fn extend_block(editor: &mut Editor, block: Block) -> Result<u32, Reason> {
    let (declaration, old) = editor.source.variable(block.id())?;
    // The two differ if the variable is an array of blocks.
    if old != block.ty().id() {
        return Err(editor.source.unexpected(block.id(), "a single block"));
    }
    let float = editor.float_type_before(declaration);
    let [ty, pointer] = editor.new_ids();
    // The new members go last, so that existing access chains keep their indices.
    let members = block.members().map(|member| member.ty().id()).chain([float, float]);
    editor
        .replace(declaration)
        .emit(Op::TypeStruct, None, Some(ty), members.map(Operand::IdRef))
        .pointer_type(pointer, StorageClass::PushConstant, ty)
        .patch(declaration, [(0, pointer)]);
    editor.copy_annotations(&[(old, ty)].into());
    redirect_whole_uses(editor, block, pointer)?;
    Ok(ty)
}

/// Makes whatever takes the block as a whole go on seeing the old struct.
fn redirect_whole_uses(editor: &mut Editor, block: Block, pointer_type: u32) -> Result<(), Reason> {
    let source = editor.source;
    let old = block.ty();
    // The variable, and the other pointers to all of it.
    let mut aliases = HashSet::from([block.id()]);
    // Most shaders never load the whole block, so the function is added on first need.
    let mut added = None;
    let mut loader = |editor: &mut Editor| {
        *added.get_or_insert_with(|| loader_function(editor, block.id(), old))
    };
    for inst in source.code().iter().filter(|inst| !source.is_debug_info(inst)) {
        if source.mentions(inst, |id| aliases.contains(&id)).is_empty() {
            continue;
        }
        match (inst.op(), inst.operands()) {
            // A pointer to a member is right as it is.
            (
                Some(Op::AccessChain | Op::InBoundsAccessChain),
                [_ty, _result, _base, _index, ..],
            ) => {}
            (Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject), &[_, alias, _]) => {
                aliases.insert(alias);
                editor.replace(inst).patch(inst, [(0, pointer_type)]);
            }
            (Some(Op::Load), &[ty, value, ..]) => {
                let loader = loader(editor);
                editor.replace(inst).value(Op::FunctionCall, ty, value, &[loader]);
            }
            (Some(Op::CopyMemory), &[target, _, ref masks @ ..]) if masks.len() <= 1 => {
                let loader = loader(editor);
                let value = editor.new_id();
                editor
                    .replace(inst)
                    .value(Op::FunctionCall, old.id(), value, &[loader])
                    .effect(Op::Store, &[target, value]);
            }
            _ => return Err(source.cannot_redirect(block.id(), inst)),
        }
    }
    Ok(())
}

/// Adds a function that gathers a value of the `old` struct from the extended variable.
fn loader_function(editor: &mut Editor, variable: u32, old: Type) -> u32 {
    let signature = editor.function_type([old.id()]);
    let [function, start, whole] = editor.new_ids();
    editor.append(Section::Names).name(function, None, "load_push_constants");
    editor.append(Section::Functions).function(old.id(), function, signature).label(start);
    let mut values = Vec::with_capacity(old.members().len());
    for (index, member) in old.members().enumerate() {
        let ty = member.ty().id();
        let pointer_type = editor.pointer_type(StorageClass::PushConstant, ty);
        let index = editor.uint(index as u32);
        let [pointer, value] = editor.new_ids();
        editor
            .append(Section::Functions)
            .value(Op::AccessChain, pointer_type, pointer, &[variable, index])
            .value(Op::Load, ty, value, &[pointer]);
        values.push(value);
    }
    editor
        .append(Section::Functions)
        .value(Op::CompositeConstruct, old.id(), whole, &values)
        .effect(Op::ReturnValue, &[whole])
        .effect(Op::FunctionEnd, &[]);
    function
}
