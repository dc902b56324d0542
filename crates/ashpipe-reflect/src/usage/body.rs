//! What each instruction does to the variables that its operands refer to.

use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::{GlslStd450Op, Op};

use super::Result;
use super::access::{READ_WRITE, single_access};
use super::flow::Flow;
use super::joins::LaterSource;
use super::outline::LAST_CORE;
use super::place::{Link, Origin, Place, Relation, Root};
use crate::binary::Instruction;
use crate::operations::ValueTypes;
use crate::parse::ids::Meaning;
use crate::tables::{Definition, Flags, Part, Shape, TypeRow, present};
use crate::{Access, Operation, Unrecognized};

/// Which operand of an access chain is its base. An untyped chain states a type before that.
const BASE: usize = 2;
const UNTYPED_BASE: usize = 3;

/// What the first index of an access chain does.
#[derive(Clone, Copy, PartialEq)]
enum FirstIndex {
    /// It goes into what the pointer points at, like every later index.
    Descends,
    /// It moves the pointer itself, as in `OpPtrAccessChain`.
    Steps,
}

impl Flow<'_> {
    #[inline(never)]
    pub(super) fn body(&mut self, offsets: &[u32]) -> Result {
        const LOAD: u16 = Op::Load as u16;
        const STORE: u16 = Op::Store as u16;
        const CHAIN: u16 = Op::AccessChain as u16;
        let words = self.words;
        for &offset in offsets {
            let inst = Instruction::read(words, offset as usize)?;
            // The commonest three skip the grammar and the large match.
            match inst.opcode() {
                LOAD => self.load(inst)?,
                STORE => self.store(inst)?,
                CHAIN => self.chain(inst, BASE, FirstIndex::Descends)?,
                _ => self.instruction(inst)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn load(&mut self, inst: Instruction) -> Result {
        let &[ty, result, pointer] = inst.first()?;
        // Loading a handle, or a pointer kept in a variable, reads no resource memory.
        if self.refers(ty) {
            return self.take_descriptor([ty, result, pointer], inst);
        }
        self.touch(pointer, Access::READ);
        Ok(())
    }

    #[inline(always)]
    fn instruction(&mut self, inst: Instruction) -> Result {
        let Some(op) = self.grammar.op(inst.opcode()) else {
            self.tables.unrecognized.push(Unrecognized::Opcode(inst.opcode().into()));
            // Any word of an unknown instruction may be an id, and anything may be done to it.
            for &word in inst.operands() {
                self.touch(word, READ_WRITE);
            }
            return self.call_operands(inst);
        };
        match op {
            Op::InBoundsAccessChain => self.chain(inst, BASE, FirstIndex::Descends)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.chain(inst, BASE, FirstIndex::Steps)?
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                if !(self.tables.has_heaps && self.type_heap_buffer(inst)?) {
                    self.chain(inst, UNTYPED_BASE, FirstIndex::Descends)?
                }
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                self.chain(inst, UNTYPED_BASE, FirstIndex::Steps)?
            }
            Op::CompositeExtract
            | Op::CopyObject
            | Op::CopyLogical
            | Op::Bitcast
            | Op::Image
            | Op::ImageTexelPointer
            | Op::RawAccessChainNV => {
                self.tables.has_logical_copies |= op == Op::CopyLogical;
                let &[_, result, source] = inst.first()?;
                self.forward(result, source, inst)?;
            }
            Op::BufferPointerEXT => self.take_descriptor(*inst.first()?, inst)?,
            Op::UntypedImageTexelPointerEXT => {
                let &[_, result, image_type, source] = inst.first()?;
                self.take_descriptor([image_type, result, source], inst)?;
            }
            Op::Variable => self.local_variable(inst)?,
            Op::Undef => self.join(inst, [].iter())?,
            Op::Phi => {
                // Each value is followed by the block that it comes from.
                let (&[_ty, _result], pairs) = inst.split()?;
                self.join(inst, pairs.iter().step_by(2))?;
            }
            Op::Select => {
                let (&[_ty, _result], operands) = inst.split()?;
                let after_condition = operands.iter().skip(1);
                self.join(inst, after_condition)?;
            }
            Op::CompositeConstruct => {
                let (&[_ty, _result], parts) = inst.split()?;
                self.join(inst, parts.iter())?;
            }
            Op::CompositeInsert => {
                // The object and the composite are followed by indices, which are not ids.
                let (&[_ty, _result], operands) = inst.split()?;
                self.join(inst, operands.iter().take(2))?;
            }
            Op::FunctionParameter => self.parameter(inst)?,
            Op::FunctionCall => self.call(inst)?,
            Op::ReturnValue => {
                let &[value] = inst.first()?;
                if let Some(Origin { place, .. }) = self.origin(value) {
                    self.record(place, Access::empty());
                    self.link(Link::returns(place));
                }
            }
            Op::SampledImage => self.sampled_image(inst)?,
            Op::ExtInst => self.extended(inst)?,
            Op::ExtInstWithForwardRefsKHR => {
                self.tables.operations.push(Operation::ForwardReference);
                self.extended(inst)?;
            }
            Op::ControlBarrier | Op::MemoryBarrier => self.note_barrier(op, inst),
            Op::CopyMemory | Op::CopyMemorySized => {
                let &[target, source] = inst.first()?;
                self.copy_memory(target, source);
            }
            _ => {
                self.note(op, inst);
                if inst.opcode() > LAST_CORE {
                    self.call_operands(inst)?;
                }
                match single_access(op, inst) {
                    Some((position, access)) => {
                        if let Some(&id) = inst.operands().get(position) {
                            self.touch(id, access);
                        }
                    }
                    None => self.by_grammar(op, inst),
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn type_row(&self, id: u32) -> Option<&TypeRow> {
        Some(self.tables.ty(self.ids.meaning(id).ty()?))
    }

    #[inline(always)]
    fn refers(&self, ty: u32) -> bool {
        matches!(self.ids.meaning(ty), Meaning::Reference(_))
    }

    #[inline]
    fn pointee(&self, pointer_type: u32) -> Option<&TypeRow> {
        match self.type_row(pointer_type)?.shape {
            Shape::Pointer { pointee, .. } => Some(self.tables.ty(present(pointee)?)),
            _ => None,
        }
    }

    /// `result`, of type `ty`, is a handle or pointer that is found at `pointer`.
    #[inline]
    fn take_descriptor(&mut self, [ty, result, pointer]: [u32; 3], inst: Instruction) -> Result {
        if self.tables.has_heaps && self.take_from_heap([ty, result, pointer], inst)? {
            return Ok(());
        }
        self.forward(result, pointer, inst)
    }

    /// `result` refers to whatever `source` does.
    #[inline(always)]
    fn forward(&mut self, result: u32, source: u32, inst: Instruction) -> Result {
        let meaning = self.ids.meaning(source);
        if matches!(meaning, Meaning::Variable(_) | Meaning::Origin(_)) {
            // Naming a variable counts as using it, even if no memory is accessed.
            self.touch(source, Access::empty());
            self.ids.define(result, meaning, inst)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, inst: Instruction) -> Result {
        let &[pointer, value] = inst.first()?;
        match self.ids.meaning(value) {
            Meaning::Variable(_) | Meaning::Origin(_) => self.hold(pointer, value),
            // Storing a null pointer in a variable writes no resource memory.
            Meaning::Constant(constant) if self.is_reference_constant(constant) => {
                self.touch(pointer, Access::empty());
            }
            _ => self.touch(pointer, Access::WRITE),
        }
        Ok(())
    }

    #[cold]
    fn copy_memory(&mut self, target: u32, source: u32) {
        let types = self.value_types.get_or_insert_with(|| ValueTypes::find(self.words, self.ids));
        // Copying a pointer or a handle is like loading and storing it.
        if let Some(pointer) = types.of(target)
            && let Some((_, Some(copied))) = self.tables.ty(pointer).shape.pointee()
            && self.tables.ty(copied).flags.contains(Flags::REFERS)
        {
            self.hold(target, source);
        } else {
            self.touch(target, Access::WRITE);
            self.touch(source, Access::READ);
        }
    }

    /// From now on, the variable at `pointer` may refer to whatever `value` does.
    fn hold(&mut self, pointer: u32, value: u32) {
        self.touch(value, Access::empty());
        self.touch(pointer, Access::empty());
        if let (Some(holder), Some(held)) = (self.origin(pointer), self.origin(value)) {
            self.link(Link::new(Relation::Holds, holder.place, held.place));
        }
    }

    #[inline(always)]
    fn is_reference_constant(&self, constant: u32) -> bool {
        let ty = self.tables.constant(constant).ty;
        self.tables.ty(ty).flags.contains(Flags::REFERS)
    }

    /// An access chain whose base is operand `base`.
    #[inline(always)]
    fn chain(&mut self, inst: Instruction, base: usize, first_index: FirstIndex) -> Result {
        let &[_, result, _] = inst.first()?;
        let Some((&base, mut indices)) = inst.operands()[base..].split_first() else {
            return Ok(());
        };
        let Some(mut origin) = self.origin(base) else { return Ok(()) };
        // No index can pick another descriptor or built-in, so the result is the same place.
        if origin.part_level == 0 && !origin.is_descriptor {
            return self.forward(result, base, inst);
        }
        if first_index == FirstIndex::Steps
            && let Some((&step, rest)) = indices.split_first()
        {
            // Stepping away from one descriptor may lead to any other of its array.
            if origin.is_descriptor && self.part(step) != Part::Literal(0) {
                origin.place.part = Part::Dynamic;
            }
            indices = rest;
        }
        let level = usize::from(origin.part_level);
        // A level of 0 wraps around, and so finds no index.
        if let Some(&index) = indices.get(level.wrapping_sub(1)) {
            origin.place.part = self.part(index);
        }
        // A chain may stop short of the part, and leave picking it to a later chain.
        if !indices.is_empty() {
            origin.is_descriptor = level == indices.len();
            origin.part_level = level.saturating_sub(indices.len()) as u8;
        }
        self.record(origin.place, Access::empty());
        self.define(result, origin, inst)
    }

    fn part(&self, index: u32) -> Part {
        let Meaning::Constant(constant) = self.ids.meaning(index) else { return Part::Dynamic };
        match self.tables.constant(constant).definition {
            Definition::Scalar(value) => match u32::try_from(value.to_bits()) {
                Ok(literal) => Part::Literal(literal),
                Err(_) => Part::Dynamic,
            },
            // Specialization decides the value later.
            _ => Part::Constant(constant),
        }
    }

    /// An instruction whose result may be any of `sources`.
    fn join<'w>(&mut self, inst: Instruction, sources: impl Iterator<Item = &'w u32>) -> Result {
        let &[_, result] = inst.first()?;
        let join = self.new_join(result, inst)?;
        self.later_sources.extend(sources.map(|&id| LaterSource { join, id }));
        Ok(())
    }

    /// A local variable that holds references stands for all that is ever stored in it.
    #[inline(always)]
    fn local_variable(&mut self, inst: Instruction) -> Result {
        let (&[ty, _, _], initializer) = inst.split()?;
        if let Some(contents) = self.pointee(ty)
            && contents.flags.contains(Flags::REFERS)
        {
            self.join(inst, initializer.iter())?;
        }
        Ok(())
    }

    fn parameter(&mut self, inst: Instruction) -> Result {
        let &[ty, result] = inst.first()?;
        let place = Place::whole(Root::Parameter(self.parameters));
        self.parameters += 1;
        if self.refers(ty) {
            let part_level = match self.pointee(ty) {
                Some(pointee) => pointee.part_level,
                None => 0,
            };
            self.define(result, Origin { place, part_level, is_descriptor: false }, inst)?;
        }
        Ok(())
    }

    /// What is done to a sampled image is done to both its image and its sampler.
    fn sampled_image(&mut self, inst: Instruction) -> Result {
        let &[ty, result, image, sampler] = inst.first()?;
        let join = self.new_join(result, inst)?;
        if let Some(row) = self.type_row(ty) {
            let needs = row.shape.sampler_needs();
            self.record(Place::whole(Root::Join(join)), needs);
        }
        let sampler = self.origin(sampler);
        let image = self.origin(image);
        if let Some(sampler) = sampler {
            self.feed(join, sampler.place);
        }
        if let Some(image) = image {
            self.feed(join, image.place);
        }
        if let (Some(sampler), Some(image)) = (sampler, image) {
            self.link(Link::new(Relation::Samples, sampler.place, image.place));
        }
        Ok(())
    }

    #[inline(always)]
    fn extended(&mut self, inst: Instruction) -> Result {
        const MODF: u32 = GlslStd450Op::Modf as u32;
        const FREXP: u32 = GlslStd450Op::Frexp as u32;
        let (&[_, _, set, number], operands) = inst.split()?;
        let access = match (self.ids.meaning(set), number) {
            // These two hand back a second result through a pointer.
            (Meaning::GlslInstructions, MODF | FREXP) => Access::WRITE,
            (Meaning::NonSemanticInstructions, _) => Access::empty(),
            _ => Access::READ,
        };
        for &id in operands {
            self.touch(id, access);
        }
        Ok(())
    }

    /// Any other instruction reads what its id operands refer to.
    fn by_grammar(&mut self, op: Op, inst: Instruction) {
        // Comparing pointers reads nothing behind them.
        let compares = matches!(op, Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff);
        let access = if compares { Access::empty() } else { Access::READ };
        let mut words = inst.operands().iter();
        for operand in self.grammar.operands(op) {
            let count =
                if operand.quantifier == OperandQuantifier::ZeroOrMore { usize::MAX } else { 1 };
            for &word in words.by_ref().take(count) {
                if operand.kind == OperandKind::IdRef {
                    self.touch(word, access);
                }
            }
        }
    }
}
