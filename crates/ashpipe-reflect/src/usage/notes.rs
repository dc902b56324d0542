//! What tracing notes in passing about the instructions that it meets, apart from their variables.

use rspirv::spirv::{ImageOperands, Op, Scope};

use super::access::{AFTER_COORDINATE, AFTER_EXTRA};
use super::flow::Flow;
use crate::binary::Instruction;
use crate::parse::ids::Meaning;
use crate::{InstructionGroup, Operation, operations};

impl Flow<'_> {
    #[inline]
    pub(super) fn note(&mut self, op: Op, inst: Instruction) {
        use Op::*;
        let mask_position = match op {
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageFetch
            | ImageSparseSampleImplicitLod
            | ImageSparseSampleExplicitLod
            | ImageSparseFetch => AFTER_COORDINATE,
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageGather
            | ImageDrefGather
            | ImageSparseGather
            | ImageSparseDrefGather => AFTER_EXTRA,
            ArrayLength | UntypedArrayLengthKHR => {
                operations::note_size(inst, self.ids, self.tables);
                return;
            }
            _ => {
                self.tables.needs_scan |= operations::calls_for_scan(op);
                self.groups.note(op);
                return;
            }
        };
        let offsets =
            ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
        if let Some(&[mask, ref operands @ ..]) = inst.operands().get(mask_position..)
            && mask & offsets.bits() != 0
        {
            self.note_offset(op, ImageOperands::from_bits_retain(mask), operands);
        }
    }

    #[cold]
    fn note_offset(&mut self, op: Op, mask: ImageOperands, operands: &[u32]) {
        use Op::*;
        let gathers =
            matches!(op, ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather);
        if mask.contains(ImageOperands::OFFSET) && !gathers {
            self.tables.operations.push(Operation::VaryingTexelOffset);
        }
        // The operands come in the order of their flags, and gradients take two.
        let before = usize::from(mask.contains(ImageOperands::BIAS))
            + usize::from(mask.contains(ImageOperands::LOD))
            + 2 * usize::from(mask.contains(ImageOperands::GRAD));
        let Some(&offset) = operands.get(before) else { return };
        let Meaning::Constant(constant) = self.ids.meaning(offset) else { return };
        if gathers {
            self.tables.gather_offsets.push(constant);
        } else {
            self.tables.texel_offsets.push(constant);
        }
    }

    pub(super) fn note_barrier(&mut self, op: Op, inst: Instruction) {
        // A control barrier has the scope of its execution ahead of that of its memory.
        let scopes = if op == Op::ControlBarrier { 2 } else { 1 };
        for &scope in inst.operands().iter().take(scopes) {
            let Meaning::Constant(constant) = self.ids.meaning(scope) else { continue };
            let scope = self.tables.literal(constant);
            if scope == Some(Scope::Device as u64) {
                self.tables.operations.push(Operation::DeviceScope);
            } else if scope == Some(Scope::Subgroup as u64) {
                self.groups.insert(InstructionGroup::Subgroup);
            }
        }
    }
}
