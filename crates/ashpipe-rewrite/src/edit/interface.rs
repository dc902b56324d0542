//! The `OpEntryPoint` instruction.

use ashpipe_reflect::EntryPoint;
use ashpipe_reflect::binary::{Instruction, string_length};
use rspirv::spirv::ExecutionModel;

use super::{Decode, Editor, Source};

/// An entry point's function and list of variables, open to change until it is [saved](Self::save).
pub(crate) struct Interface<'s> {
    pub(super) declaration: Instruction<'s>,
    name: &'s [u32],
    pub(crate) function: u32,
    pub(crate) variables: Vec<u32>,
}

impl<'s> Interface<'s> {
    pub(crate) fn of(source: &Source<'s>, entry: EntryPoint) -> Self {
        let preamble = source.preamble();
        let index = preamble.partition_point(|inst| inst.offset() < entry.word_offset());
        Self::read(preamble[index])
    }

    pub(crate) fn read(declaration: Instruction<'s>) -> Self {
        // The name follows the execution model and the function.
        let rest = declaration.operands().get(2..).unwrap_or_default();
        let (name, variables) = rest.split_at(string_length(rest));
        Self { declaration, name, function: declaration.operand(1), variables: variables.to_vec() }
    }

    pub(crate) fn has_model(&self, model: ExecutionModel) -> bool {
        self.declaration.operand(0) == model as u32
    }

    pub(crate) fn save(self, editor: &mut Editor) {
        let head = [self.declaration.operand(0), self.function];
        let operands = [&head, self.name, &self.variables].concat();
        editor.replace(&self.declaration).copy(&self.declaration, &operands);
    }
}
