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

    for inst in source.code().iter().filter(|inst| !source.is_debug_info(inst)) {
        let mut elements = Vec::new();
        for position in source.mentions(inst, |id| old_types.contains_key(&id)) {
            let mask = inst.operand(position);
            // These may be no id, allow nothing ahead of them, and take only whole variables.
            if matches!(inst.op(), None | Some(Op::Phi | Op::Variable | Op::FunctionCall)) {
                return Err(source.cannot_redirect(mask, inst));
            }
            let (first, element) = (editor.uint(0), editor.id());
            editor.before(inst).value(Op::AccessChain, old_types[&mask], element, &[mask, first]);
            elements.push((position, element));
        }
        if !elements.is_empty() {
            editor.replace(inst).patch(inst, elements);
        }
    }
    Ok(())
}

/// The variable stays where it is, since debug information after it may refer to it.
fn retype(editor: &mut Editor, mask: BuiltInVariable) -> Result<(), Reason> {
    let source = editor.source;
    let (declaration, element) = source.variable(mask.id())?;
    let is_word = matches!(mask.ty().scalar(), Some(ScalarType::I32 | ScalarType::U32));
    let class = StorageClass::from_u32(declaration.operand(2));
    let Some(class) = class.filter(|_| is_word && mask.member().is_none()) else {
        return Err(source.unexpected(mask.id(), "a variable that holds one 32-bit integer"));
    };

    let [one, array, pointer] = editor.ids();
    editor
        .replace(declaration)
        .emit(Op::Constant, Some(element), Some(one), [Operand::LiteralBit32(1)])
        .array_type(array, element, one)
        .pointer_type(pointer, class, array);
    let initializer = declaration.operands().get(3).map(|&value| {
        let is_plain = source.definition(value).is_some_and(|definition| {
            definition.is(Op::Constant) || definition.is(Op::ConstantNull)
        });
        let op = if is_plain { Op::ConstantComposite } else { Op::SpecConstantComposite };
        let wrapped = editor.id();
        editor.replace(declaration).value(op, array, wrapped, &[value]);
        wrapped
    });
    editor.replace(declaration).variable(pointer, mask.id(), class, initializer);
    Ok(())
}
