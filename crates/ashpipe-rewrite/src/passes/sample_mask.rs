//! Turns a scalar `SampleMask` into the array that Vulkan requires.

use std::collections::HashMap;

use ashpipe_reflect::{BuiltIn, BuiltInVariable, EntryPoint, ScalarType, TypeKind};
use rspirv::dr::Operand;
use rspirv::spirv::{Op, StorageClass};

use crate::edit::{Decode, Editor};
use crate::{Change, Reason};

pub(super) fn scalar_masks(entry: EntryPoint<'_>) -> impl Iterator<Item = BuiltInVariable<'_>> {
    entry.built_ins().filter(|found| {
        found.built_in() == BuiltIn::SAMPLE_MASK && matches!(found.ty().kind(), TypeKind::Scalar(_))
    })
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint) -> Result<(), Reason> {
    let source = editor.source;
    // A variable's old type is that of a pointer to its element.
    let mut old_types = HashMap::new();
    for mask in scalar_masks(entry) {
        let (declaration, _) = source.variable(mask.id())?;
        if old_types.insert(mask.id(), declaration.operand(0)).is_none() {
            retype(editor, mask)?;
            editor.report(Change::SampleMaskArrayed { variable: source.label(mask.id()) });
        }
    }

    // Each use of a mask gets a pointer to its one element instead.
    for inst in source.code().iter().filter(|inst| !source.is_debug_info(inst)) {
        let mut elements = Vec::new();
        for position in source.mentions(inst, |id| old_types.contains_key(&id)) {
            let mask = inst.operand(position);
            // In an unknown instruction the word may not be an id. A phi or a variable allows no
            // access chain ahead of it, and a call takes only whole variables.
            if matches!(inst.op(), None | Some(Op::Phi | Op::Variable | Op::FunctionCall)) {
                return Err(source.cannot_redirect(mask, inst));
            }
            let first = editor.uint(0);
            let element = editor.new_id();
            editor.before(inst).value(Op::AccessChain, old_types[&mask], element, &[mask, first]);
            elements.push((position, element));
        }
        if !elements.is_empty() {
            editor.replace(inst).patch(inst, elements);
        }
    }
    Ok(())
}

/// Declares the variable as an array. It stays in place, as debug information may refer to it.
fn retype(editor: &mut Editor, mask: BuiltInVariable) -> Result<(), Reason> {
    let source = editor.source;
    let (declaration, element) = source.variable(mask.id())?;
    let is_word = matches!(mask.ty().scalar(), Some(ScalarType::I32 | ScalarType::U32));
    let class = match StorageClass::from_u32(declaration.operand(2)) {
        Some(class) if is_word && mask.member().is_none() => class,
        _ => return Err(source.unexpected(mask.id(), "a variable that holds one 32-bit integer")),
    };

    let [one, array, pointer] = editor.new_ids();
    editor
        .replace(declaration)
        .emit(Op::Constant, Some(element), Some(one), [Operand::LiteralBit32(1)])
        .array_type(array, element, one)
        .pointer_type(pointer, class, array);
    let mut initializer = None;
    if let Some(&value) = declaration.operands().get(3) {
        // A plain composite may have only plain parts.
        let op = match source.definition(value) {
            Some(part) if part.is(Op::Constant) || part.is(Op::ConstantNull) => {
                Op::ConstantComposite
            }
            _ => Op::SpecConstantComposite,
        };
        let wrapped = editor.new_id();
        editor.replace(declaration).value(op, array, wrapped, &[value]);
        initializer = Some(wrapped);
    }
    editor.replace(declaration).variable(pointer, mask.id(), class, initializer);
    Ok(())
}
