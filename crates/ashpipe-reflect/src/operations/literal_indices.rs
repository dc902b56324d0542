//! Finding how long the arrays that constants size have to be, for the literal indices into them.

use rspirv::spirv::Op;

use super::scan::Scanner;
use crate::binary::{Grammar, instructions};
use crate::parse::ids::Ids;
use crate::tables::{Flags, LeastLength, Shape, Tables};

/// Whether any value is of a type that a constant sizes. Such types are mostly only pointed into.
pub(crate) fn has_specialized_values(words: &[u32], ids: &Ids, tables: &Tables) -> bool {
    let is_specialized = |ty: u32| tables.ty(ty).flags.contains(Flags::SPECIALIZED);
    if !tables.has_computed_constants || !(0..tables.types.len() as u32).any(is_specialized) {
        return false;
    }
    let grammar = Grammar::get();
    for inst in instructions(words).map_while(Result::ok) {
        if let Some(&first) = inst.operands().first()
            && ids.meaning(first).ty().is_some_and(is_specialized)
            && grammar.has_result_type(inst.opcode())
        {
            return true;
        }
    }
    false
}

impl Scanner<'_> {
    /// Notes what it takes for `path` to lead to a part of `composite`.
    pub(super) fn literal_indices(&mut self, composite: u32, path: &[u32]) -> Option<()> {
        let mut ty = self.types.of(composite)?;
        for &index in path {
            let row = self.tables.ty(ty);
            if !row.flags.contains(Flags::SPECIALIZED) {
                break;
            }
            let shape = row.shape;
            if shape.length().is_some() {
                self.tables.least_lengths.push(LeastLength { ty, last_index: index });
            }
            ty = match shape {
                Shape::Struct(members) => members.of(&self.tables.members).get(index as usize)?.ty,
                _ => shape.element()?,
            };
        }
        Some(())
    }

    /// The same, for the operation in an `OpSpecConstantOp`.
    pub(super) fn constant_indices(&mut self, op: u32, operands: &[u32]) -> Option<()> {
        match (Op::from_u32(op)?, operands) {
            (Op::CompositeExtract, [composite, path @ ..])
            | (Op::CompositeInsert, [_, composite, path @ ..]) => {
                self.literal_indices(*composite, path)
            }
            _ => None,
        }
    }
}
