//! The type of every value in a module. Few modules need that, so it is found only on demand.

use rspirv::grammar::OperandKind;

use crate::binary::{Grammar, instructions};
use crate::parse::ids::Ids;

/// Each value's id has the meaning of its type's.
pub(crate) struct ValueTypes(Ids);

impl ValueTypes {
    #[cold]
    pub(crate) fn find(words: &[u32], ids: &Ids) -> Self {
        let grammar = Grammar::get();
        let mut types = ids.blank();
        for inst in instructions(words).map_while(Result::ok) {
            if let Some(op) = grammar.op(inst.opcode())
                && let [first, ..] = grammar.operands(op)
                && first.kind == OperandKind::IdResultType
                && let &[ty, result, ..] = inst.operands()
                && let Ok(slot) = types.slot(result, inst)
            {
                *slot = ids.meaning(ty);
            }
        }
        Self(types)
    }

    /// The row of the type of `value`.
    pub(crate) fn of(&self, value: u32) -> Option<u32> {
        self.0.meaning(value).ty()
    }
}
