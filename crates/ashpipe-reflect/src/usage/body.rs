//! What each instruction does to the variables that its operands refer to.

use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::{GlslStd450Op, ImageOperands, Op};

use super::Result;
use super::flow::{Flow, Link, Origin, Place, Relation, Root};
use crate::binary::Instruction;
use crate::parse::ids::Meaning;
use crate::tables::{Definition, Flags, Part, Shape, TypeRow, present};
use crate::{Access, Unrecognized, operations};

const READ_WRITE: Access = Access::READ.union(Access::WRITE);

/// When an instruction can involve a variable.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Interest {
    /// It can have neither a pointer nor a handle among its operands.
    Never,
    /// It moves values about, so only if its result is a pointer or a handle.
    ByType,
    Always,
}

impl Interest {
    #[inline(always)]
    pub(super) fn of(opcode: u16) -> Self {
        const RUNS: [(Op, Op, Interest); 16] = [
            (Op::Line, Op::Line, Interest::Never),
            (Op::NoLine, Op::NoLine, Interest::Never),
            (Op::Function, Op::Function, Interest::Never),
            (Op::FunctionEnd, Op::FunctionEnd, Interest::Never),
            (Op::VectorExtractDynamic, Op::VectorShuffle, Interest::Never),
            (Op::Transpose, Op::Transpose, Interest::Never),
            (Op::ConvertFToU, Op::QuantizeToF16, Interest::Never),
            (Op::SNegate, Op::LogicalNot, Interest::Never),
            (Op::IEqual, Op::MemoryBarrier, Interest::Never),
            (Op::LoopMerge, Op::Return, Interest::Never),
            (Op::Unreachable, Op::Unreachable, Interest::Never),
            (Op::Undef, Op::Undef, Interest::ByType),
            (Op::CompositeConstruct, Op::CopyObject, Interest::ByType),
            (Op::Bitcast, Op::Bitcast, Interest::ByType),
            (Op::Select, Op::Select, Interest::ByType),
            (Op::Phi, Op::Phi, Interest::ByType),
        ];
        const TABLE: [Interest; 512] = {
            let (mut table, mut run) = ([Interest::Always; 512], 0);
            while run < RUNS.len() {
                let mut opcode = RUNS[run].0 as usize;
                while opcode <= RUNS[run].1 as usize {
                    table[opcode] = RUNS[run].2;
                    opcode += 1;
                }
                run += 1;
            }
            table
        };
        TABLE[usize::from(opcode).min(TABLE.len() - 1)]
    }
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
            match inst.opcode() {
                LOAD => self.load(inst)?,
                STORE => self.store(inst)?,
                CHAIN => self.chain(inst, 2, false)?,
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
            return self.forward(result, pointer, inst);
        }
        self.touch(pointer, Access::READ);
        Ok(())
    }

    #[inline(always)]
    fn instruction(&mut self, inst: Instruction) -> Result {
        let Some(op) = self.grammar.op(inst.opcode()) else {
            self.tables.unrecognized.push(Unrecognized::Opcode(inst.opcode().into()));
            inst.operands().iter().for_each(|&word| self.touch(word, READ_WRITE));
            return Ok(());
        };
        match op {
            Op::InBoundsAccessChain => self.chain(inst, 2, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(inst, 2, true)?,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                self.chain(inst, 3, false)?
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                self.chain(inst, 3, true)?
            }
            Op::CompositeExtract
            | Op::CopyObject
            | Op::CopyLogical
            | Op::Bitcast
            | Op::Image
            | Op::ImageTexelPointer
            | Op::RawAccessChainNV
            | Op::BufferPointerEXT => {
                self.tables.has_logical_copies |= op == Op::CopyLogical;
                let &[_, result, source] = inst.first()?;
                self.forward(result, source, inst)?;
            }
            Op::UntypedImageTexelPointerEXT => {
                let &[_, result, _, source] = inst.first()?;
                self.forward(result, source, inst)?;
            }
            Op::Variable => self.local_variable(inst)?,
            Op::Undef => self.join(inst, [].iter())?,
            Op::Phi => self.join(inst, inst.operands().iter().skip(2).step_by(2))?,
            Op::Select => self.join(inst, inst.operands().iter().skip(3))?,
            Op::CompositeConstruct => self.join(inst, inst.operands().iter().skip(2))?,
            Op::CompositeInsert => self.join(inst, inst.operands().iter().skip(2).take(2))?,
            Op::FunctionParameter => self.parameter(inst)?,
            Op::FunctionCall => self.call(inst)?,
            Op::ReturnValue => {
                if let Some(Origin { place, .. }) = self.origin(inst.first::<1>()?[0]) {
                    self.record(place, Access::empty());
                    self.link(Link(Relation::Returns, place, place));
                }
            }
            Op::SampledImage => self.sampled_image(inst)?,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst)?,
            Op::CopyMemory | Op::CopyMemorySized => {
                let &[target, source] = inst.first()?;
                self.touch(target, Access::WRITE);
                self.touch(source, Access::READ);
            }
            _ => {
                self.tables.has_typed_operations |= operations::depends_on_operands(op);
                match single_access(op, inst) {
                    Some((position, access)) => {
                        inst.operands()
                            .get(position)
                            .into_iter()
                            .for_each(|&id| self.touch(id, access));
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

    /// `result` refers to whatever `source` does.
    #[inline]
    fn forward(&mut self, result: u32, source: u32, inst: Instruction) -> Result {
        let meaning = self.ids.meaning(source);
        if matches!(meaning, Meaning::Variable(_) | Meaning::Origin(_)) {
            self.touch(source, Access::empty());
            self.ids.define(result, meaning, inst)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, inst: Instruction) -> Result {
        let &[pointer, value] = inst.first()?;
        match self.ids.meaning(value) {
            Meaning::Variable(_) | Meaning::Origin(_) => {
                self.touch(value, Access::empty());
                self.touch(pointer, Access::empty());
                if let (Some(holder), Some(held)) = (self.origin(pointer), self.origin(value)) {
                    self.link(Link(Relation::Holds, holder.place, held.place));
                }
            }
            Meaning::Constant(null)
                if self
                    .tables
                    .ty(self.tables.constants[null as usize].ty)
                    .flags
                    .contains(Flags::REFERS) =>
            {
                self.touch(pointer, Access::empty());
            }
            _ => self.touch(pointer, Access::WRITE),
        }
        Ok(())
    }

    /// An access chain whose base is operand `base`. With `steps`, its first index steps the
    /// pointer itself rather than going into what it points at.
    #[inline]
    fn chain(&mut self, inst: Instruction, base: usize, steps: bool) -> Result {
        let &[_, result, _] = inst.first()?;
        let Some((&base, mut indices)) = inst.operands()[base..].split_first() else {
            return Ok(());
        };
        let Some(mut origin) = self.origin(base) else { return Ok(()) };
        if origin.part_level == 0 && !origin.is_descriptor {
            return self.forward(result, base, inst);
        }
        if steps && let Some((&step, rest)) = indices.split_first() {
            if origin.is_descriptor && self.part(step) != Part::Literal(0) {
                origin.place.part = Part::Dynamic;
            }
            indices = rest;
        }
        let level = usize::from(origin.part_level);
        if let Some(&index) = indices.get(level.wrapping_sub(1)) {
            origin.place.part = self.part(index);
        }
        if !indices.is_empty() {
            origin.is_descriptor = level == indices.len();
            origin.part_level = level.saturating_sub(indices.len()) as u8;
        }
        self.record(origin.place, Access::empty());
        self.define(result, origin, inst)
    }

    fn part(&self, index: u32) -> Part {
        let Meaning::Constant(constant) = self.ids.meaning(index) else { return Part::Dynamic };
        match self.tables.constants[constant as usize].definition {
            Definition::Scalar(value) => {
                u32::try_from(value.to_bits()).map_or(Part::Dynamic, Part::Literal)
            }
            _ => Part::Constant(constant),
        }
    }

    /// An instruction whose result may be any of `sources`.
    fn join<'w>(&mut self, inst: Instruction, sources: impl Iterator<Item = &'w u32>) -> Result {
        let join = self.new_join(inst.first::<2>()?[1], inst)?;
        self.later_sources.extend(sources.map(|&id| (join, id)));
        Ok(())
    }

    /// A local variable that holds references stands for all that is ever stored in it.
    #[inline(always)]
    fn local_variable(&mut self, inst: Instruction) -> Result {
        let (&[ty, _, _], initializer) = inst.split()?;
        if self.pointee(ty).is_some_and(|row| row.flags.contains(Flags::REFERS)) {
            self.join(inst, initializer.iter())?;
        }
        Ok(())
    }

    fn parameter(&mut self, inst: Instruction) -> Result {
        let &[ty, result] = inst.first()?;
        let place = Place::whole(Root::Parameter(self.parameters));
        self.parameters += 1;
        if self.refers(ty) {
            let part_level = self.pointee(ty).map_or(0, |row| row.part_level);
            self.define(result, Origin { place, part_level, is_descriptor: false }, inst)?;
        }
        Ok(())
    }

    fn sampled_image(&mut self, inst: Instruction) -> Result {
        let &[ty, result, image, sampler] = inst.first()?;
        let join = self.new_join(result, inst)?;
        let needs = self.type_row(ty).map_or(Access::empty(), |row| row.shape.sampler_needs());
        self.record(Place::whole(Root::Join(join)), needs);
        let places = [sampler, image].map(|id| self.origin(id).map(|origin| origin.place));
        places.into_iter().flatten().for_each(|place| self.feed(join, place));
        if let [Some(sampler), Some(image)] = places {
            self.link(Link(Relation::Samples, sampler, image));
        }
        Ok(())
    }

    #[inline]
    fn extended(&mut self, inst: Instruction) -> Result {
        const MODF: u32 = GlslStd450Op::Modf as u32;
        const FREXP: u32 = GlslStd450Op::Frexp as u32;
        let (&[_, _, set, number], operands) = inst.split()?;
        let access = match (self.ids.meaning(set), number) {
            (Meaning::GlslInstructions, MODF | FREXP) => Access::WRITE,
            (Meaning::NonSemanticInstructions, _) => Access::empty(),
            _ => Access::READ,
        };
        operands.iter().for_each(|&id| self.touch(id, access));
        Ok(())
    }

    /// Any other instruction reads what its id operands refer to.
    fn by_grammar(&mut self, op: Op, inst: Instruction) {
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

/// For an instruction with one pointer or handle: that operand's position, and what is done to it.
fn single_access(op: Op, inst: Instruction) -> Option<(usize, Access)> {
    use Op::*;
    const NORMALIZED: Access = Access::NEEDS_NORMALIZED_COORDINATES;
    const COMPARE: Access = Access::COMPARE.union(NORMALIZED);
    const GATHER: Access = Access::FORBIDS_YCBCR;
    // `mask` is the position of the optional image operands.
    let sampling = |mask: usize, mut access: Access| {
        let operands =
            ImageOperands::from_bits_truncate(inst.operands().get(mask).copied().unwrap_or(0));
        let offsets =
            ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
        if operands.intersects(offsets | ImageOperands::OFFSETS) {
            access |= NORMALIZED | Access::FORBIDS_YCBCR;
        }
        Some((2, access | Access::READ))
    };
    match op {
        ImageSampleExplicitLod | ImageSparseSampleExplicitLod => sampling(4, Access::SAMPLE),
        ImageSampleImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjExplicitLod
        | ImageSparseSampleImplicitLod
        | ImageSparseSampleProjImplicitLod
        | ImageSparseSampleProjExplicitLod => sampling(4, Access::SAMPLE | NORMALIZED),
        ImageSampleDrefImplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageSparseSampleDrefImplicitLod
        | ImageSparseSampleDrefExplicitLod
        | ImageSparseSampleProjDrefImplicitLod
        | ImageSparseSampleProjDrefExplicitLod => sampling(5, COMPARE),
        ImageGather | ImageSparseGather => sampling(5, Access::SAMPLE | GATHER),
        ImageDrefGather | ImageSparseDrefGather => sampling(5, COMPARE | GATHER),
        ImageFetch | ImageSparseFetch => Some((2, Access::READ | Access::FORBIDS_YCBCR)),
        ImageQueryLod => Some((2, NORMALIZED)),
        ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
        | ImageQueryFormat | ImageQueryOrder | ArrayLength | TensorQuerySizeARM | ConvertPtrToU => {
            Some((2, Access::empty()))
        }
        UntypedArrayLengthKHR => Some((3, Access::empty())),
        ImageWrite
        | CooperativeMatrixStoreKHR
        | CooperativeMatrixStoreNV
        | CooperativeMatrixStoreTensorNV
        | CooperativeVectorStoreNV
        | TensorWriteARM => Some((0, Access::WRITE)),
        CooperativeVectorOuterProductAccumulateNV | CooperativeVectorReduceSumAccumulateNV => {
            Some((0, READ_WRITE | Access::ATOMIC))
        }
        AtomicLoad => Some((2, Access::READ | Access::ATOMIC)),
        AtomicStore | AtomicFlagClear => Some((0, Access::WRITE | Access::ATOMIC)),
        _ if operations::atomic_kind(op).is_some() => Some((2, READ_WRITE | Access::ATOMIC)),
        _ => None,
    }
}
