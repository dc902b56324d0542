//! Finds or adds the types, constants and variables that new code needs.

use std::collections::HashMap;

use ashpipe_reflect::binary::Instruction;
use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::{Decode, Editor, Section, Source};

/// A declaration without its result id.
pub(super) type Key = (Op, Vec<u32>);

/// SPIR-V forbids declaring most types twice, so these have to be found.
pub(super) fn reusable(source: &Source) -> HashMap<Key, u32> {
    use Op::*;
    let entry = |inst: &Instruction| match (inst.op()?, inst.operands()) {
        (
            op @ (TypeVoid | TypeBool | TypeInt | TypeFloat | TypePointer | TypeFunction),
            [id, operands @ ..],
        ) => Some(((op, operands.to_vec()), *id)),
        (Constant, &[ty, id, value]) => Some(((Constant, vec![ty, value]), id)),
        _ => None,
    };
    source.preamble().iter().filter_map(entry).collect()
}

impl Editor<'_> {
    fn declare(&mut self, op: Op, ty: Option<u32>, operands: &[Operand]) -> u32 {
        let mut key = (op, Vec::from_iter(ty));
        operands.iter().for_each(|operand| operand.assemble_into(&mut key.1));
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        self.declared.insert(key, id);
        self.append(Section::Globals).emit(op, ty, Some(id), operands.iter().cloned());
        id
    }

    pub(crate) fn void_type(&mut self) -> u32 {
        self.declare(Op::TypeVoid, None, &[])
    }

    pub(crate) fn bool_type(&mut self) -> u32 {
        self.declare(Op::TypeBool, None, &[])
    }

    pub(crate) fn uint_type(&mut self) -> u32 {
        self.declare(Op::TypeInt, None, &[32, 0].map(Operand::LiteralBit32))
    }

    pub(crate) fn float_type(&mut self) -> u32 {
        self.declare(Op::TypeFloat, None, &[Operand::LiteralBit32(32)])
    }

    /// The float type for use ahead of `user`. It is moved there if it is declared later.
    pub(crate) fn float_type_before(&mut self, user: &Instruction) -> u32 {
        let key = (Op::TypeFloat, vec![32]);
        let id = self.declared.get(&key).copied().unwrap_or_else(|| self.id());
        self.declared.insert(key, id);
        match self.source.definition(id) {
            Some(earlier) if earlier.offset() < user.offset() => return id,
            Some(later) => _ = self.replace(later),
            None => {}
        }
        self.before(user).emit(Op::TypeFloat, None, Some(id), [Operand::LiteralBit32(32)]);
        id
    }

    pub(crate) fn pointer_type(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.declare(Op::TypePointer, None, &[class.into(), Operand::IdRef(pointee)])
    }

    /// `signature` is the return type, followed by those of the parameters.
    pub(crate) fn function_type<const N: usize>(&mut self, signature: [u32; N]) -> u32 {
        self.declare(Op::TypeFunction, None, &signature.map(Operand::IdRef))
    }

    pub(crate) fn uint(&mut self, value: u32) -> u32 {
        let ty = self.uint_type();
        self.declare(Op::Constant, Some(ty), &[Operand::LiteralBit32(value)])
    }

    pub(crate) fn float(&mut self, value: f32) -> u32 {
        let ty = self.float_type();
        self.declare(Op::Constant, Some(ty), &[Operand::LiteralBit32(value.to_bits())])
    }

    pub(crate) fn variable(&mut self, class: StorageClass, ty: u32, name: &str) -> u32 {
        let (pointer, id) = (self.pointer_type(class, ty), self.id());
        self.append(Section::Globals).variable(pointer, id, class, None);
        self.append(Section::Names).name(id, None, name);
        id
    }

    pub(crate) fn built_in(&mut self, class: StorageClass, ty: u32, built_in: BuiltIn) -> u32 {
        let id = self.variable(class, ty, &format!("gl_{built_in:?}"));
        let value = Some(built_in.into());
        self.append(Section::Annotations).decorate(id, None, Decoration::BuiltIn, value);
        id
    }

    /// The id of an extended instruction set.
    pub(crate) fn import(&mut self, name: &str) -> u32 {
        self.source.import(name).unwrap_or_else(|| {
            let id = self.id();
            self.append(Section::Imports).emit(Op::ExtInstImport, None, Some(id), [name.into()]);
            id
        })
    }
}
