//! Finds or adds the types, constants and variables that new code needs.

use std::collections::HashMap;

use ashpipe_reflect::binary::Instruction;
use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::{Decode, Editor, Section, Source};

/// A declaration without its result id.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    op: Op,
    /// The result type, if there is one, and the operands.
    words: Vec<u32>,
}

/// SPIR-V forbids declaring most types twice, so these have to be found.
pub(super) fn reusable(source: &Source) -> HashMap<Key, u32> {
    use Op::*;
    let mut declared = HashMap::new();
    for inst in source.preamble() {
        let Some(op) = inst.op() else { continue };
        match (op, inst.operands()) {
            (
                TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypePointer | TypeFunction,
                [id, operands @ ..],
            ) => {
                declared.insert(Key { op, words: operands.to_vec() }, *id);
            }
            // New code needs no constant that is wider than a word.
            (Constant, &[ty, id, value]) => {
                declared.insert(Key { op, words: vec![ty, value] }, id);
            }
            _ => {}
        }
    }
    declared
}

impl Editor<'_> {
    /// The id of this type or constant. It is added after all other globals if the module lacks it.
    fn declare(&mut self, op: Op, ty: Option<u32>, operands: &[Operand]) -> u32 {
        let mut words = Vec::new();
        if let Some(ty) = ty {
            words.push(ty);
        }
        for operand in operands {
            operand.assemble_into(&mut words);
        }
        let key = Key { op, words };
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.new_id();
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

    pub(crate) fn vector_type(&mut self, scalar: u32, components: u32) -> u32 {
        let operands = [Operand::IdRef(scalar), Operand::LiteralBit32(components)];
        self.declare(Op::TypeVector, None, &operands)
    }

    /// The float type for use ahead of `user`. It is moved there if it is declared later.
    pub(crate) fn float_type_before(&mut self, user: &Instruction) -> u32 {
        let key = Key { op: Op::TypeFloat, words: vec![32] };
        let id = match self.declared.get(&key) {
            Some(&id) => id,
            None => self.new_id(),
        };
        self.declared.insert(key, id);
        match self.source.definition(id) {
            Some(earlier) if earlier.offset() < user.offset() => return id,
            Some(later) => self.remove(later),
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

    pub(crate) fn null(&mut self, ty: u32) -> u32 {
        self.declare(Op::ConstantNull, Some(ty), &[])
    }

    pub(crate) fn variable(&mut self, class: StorageClass, ty: u32, name: &str) -> u32 {
        let pointer = self.pointer_type(class, ty);
        let id = self.new_id();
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
        if let Some(id) = self.source.import(name) {
            return id;
        }
        let id = self.new_id();
        self.append(Section::Imports).emit(Op::ExtInstImport, None, Some(id), [name.into()]);
        id
    }
}
