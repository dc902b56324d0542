//! The type of every value in a module. Few modules need that, so it is found only on demand.

use crate::binary::{Grammar, Instruction, instructions};
use crate::parse::ids::Ids;

/// Each value's id has the meaning of its type's.
pub(crate) struct ValueTypes(Ids);

impl ValueTypes {
    /// None is known yet.
    pub(super) fn new(ids: &Ids) -> Self {
        Self(ids.blank())
    }

    #[cold]
    pub(crate) fn find(words: &[u32], ids: &Ids) -> Self {
        let grammar = Grammar::get();
        let mut types = Self::new(ids);
        for inst in instructions(words).map_while(Result::ok) {
            types.note(inst, ids, grammar);
        }
        types
    }

    /// Adds the value that `inst` defines, if any.
    #[inline]
    pub(super) fn note(&mut self, inst: Instruction, ids: &Ids, grammar: &Grammar) {
        if grammar.has_result_type(inst.opcode())
            && let &[ty, result, ..] = inst.operands()
            && let Ok(slot) = self.0.slot(result, inst)
        {
            *slot = ids.meaning(ty);
        }
    }

    /// The row of the type of `value`.
    pub(crate) fn of(&self, value: u32) -> Option<u32> {
        self.0.meaning(value).ty()
    }
}
