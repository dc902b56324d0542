//! A run of new instructions.

use ashpipe_reflect::binary::Instruction;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{Decoration, FunctionControl, GlslStd450Op, Op, StorageClass};

use crate::Reason;

/// Instructions to be spliced in at one place.
#[derive(Default)]
pub(crate) struct Code {
    words: Vec<u32>,
    has_overlong_instruction: bool,
}

impl Code {
    pub(crate) fn emit(
        &mut self,
        op: Op,
        ty: Option<u32>,
        result: Option<u32>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> &mut Self {
        let start = self.words.len();
        dr::Instruction::new(op, ty, result, Vec::from_iter(operands))
            .assemble_into(&mut self.words);
        self.check_length(start)
    }

    /// An instruction with a typed result and only ids for operands.
    pub(crate) fn value(&mut self, op: Op, ty: u32, result: u32, ids: &[u32]) -> &mut Self {
        self.emit(op, Some(ty), Some(result), ids.iter().copied().map(Operand::IdRef))
    }

    /// An instruction with no result and only ids for operands.
    pub(crate) fn effect(&mut self, op: Op, ids: &[u32]) -> &mut Self {
        self.emit(op, None, None, ids.iter().copied().map(Operand::IdRef))
    }

    /// A call into `GLSL.std.450`, which is imported as `set`.
    pub(crate) fn glsl(
        &mut self,
        set: u32,
        op: GlslStd450Op,
        ty: u32,
        result: u32,
        arguments: &[u32],
    ) -> &mut Self {
        let callee = [Operand::IdRef(set), Operand::LiteralExtInstInteger(op as u32)];
        let operands = callee.into_iter().chain(arguments.iter().copied().map(Operand::IdRef));
        self.emit(Op::ExtInst, Some(ty), Some(result), operands)
    }

    pub(crate) fn label(&mut self, id: u32) -> &mut Self {
        self.emit(Op::Label, None, Some(id), [])
    }

    pub(crate) fn function(&mut self, returns: u32, id: u32, signature: u32) -> &mut Self {
        let operands = [FunctionControl::NONE.into(), Operand::IdRef(signature)];
        self.emit(Op::Function, Some(returns), Some(id), operands)
    }

    pub(crate) fn pointer_type(&mut self, id: u32, class: StorageClass, to: u32) -> &mut Self {
        self.emit(Op::TypePointer, None, Some(id), [class.into(), Operand::IdRef(to)])
    }

    pub(crate) fn array_type(&mut self, id: u32, element: u32, length: u32) -> &mut Self {
        self.emit(Op::TypeArray, None, Some(id), [element, length].map(Operand::IdRef))
    }

    pub(crate) fn variable(
        &mut self,
        pointer: u32,
        id: u32,
        class: StorageClass,
        initializer: Option<u32>,
    ) -> &mut Self {
        let mut operands = vec![class.into()];
        if let Some(initializer) = initializer {
            operands.push(Operand::IdRef(initializer));
        }
        self.emit(Op::Variable, Some(pointer), Some(id), operands)
    }

    /// Decorates `target`, or one of its members.
    pub(crate) fn decorate(
        &mut self,
        target: u32,
        member: Option<u32>,
        decoration: Decoration,
        value: Option<Operand>,
    ) -> &mut Self {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        let operands = subject(target, member).chain([decoration.into()]).chain(value);
        self.emit(op, None, None, operands)
    }

    /// Names `target`, or one of its members.
    pub(crate) fn name(&mut self, target: u32, member: Option<u32>, name: &str) -> &mut Self {
        let op = if member.is_some() { Op::MemberName } else { Op::Name };
        self.emit(op, None, None, subject(target, member).chain([name.into()]))
    }

    /// An existing instruction with other operands. They need not be ones that rspirv knows.
    pub(crate) fn copy(&mut self, inst: &Instruction, operands: &[u32]) -> &mut Self {
        let start = self.words.len();
        let length = operands.len() as u32 + 1;
        self.words.push((length << 16) | u32::from(inst.opcode()));
        self.words.extend_from_slice(operands);
        self.check_length(start)
    }

    /// An existing instruction with the operands at some positions replaced.
    pub(crate) fn patch(
        &mut self,
        inst: &Instruction,
        replacements: impl IntoIterator<Item = (usize, u32)>,
    ) -> &mut Self {
        let first_operand = self.words.len() + 1;
        self.copy(inst, inst.operands());
        for (position, word) in replacements {
            if let Some(operand) = self.words.get_mut(first_operand + position) {
                *operand = word;
            }
        }
        self
    }

    /// Notes if the instruction at `start` is too long for the 16 bits that hold its length. The
    /// error waits for [`words`](Self::words), so that calls can be chained.
    fn check_length(&mut self, start: usize) -> &mut Self {
        self.has_overlong_instruction |= self.words.len() - start > usize::from(u16::MAX);
        self
    }

    pub(super) fn words(&self) -> Result<&[u32], Reason> {
        if self.has_overlong_instruction {
            return Err(Reason::INSTRUCTION_TOO_LONG);
        }
        Ok(&self.words)
    }
}

/// The operands that say what a name or decoration is for.
fn subject(target: u32, member: Option<u32>) -> impl Iterator<Item = Operand> {
    [Operand::IdRef(target)].into_iter().chain(member.map(Operand::LiteralBit32))
}
