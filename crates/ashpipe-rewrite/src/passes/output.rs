//! Writing to a built-in output.

use ashpipe_reflect::binary::Instruction;
use ashpipe_reflect::{BuiltIn, BuiltInVariable, EntryPoint, ScalarType, StorageClass};
use rspirv::spirv::{self, Op};

use crate::Reason;
use crate::edit::{Decode, Editor, Source};

/// The returns from the entry point's own function, where its outputs have their final values.
pub(super) fn exits<'s>(
    source: &'s Source,
    entry: EntryPoint,
) -> impl Iterator<Item = &'s Instruction<'s>> {
    source.function(entry.function_id()).iter().filter(|inst| inst.is(Op::Return))
}

/// A built-in output that holds an `f32`, or one for each vertex.
#[derive(Clone, Copy)]
pub(super) struct FloatOutput {
    pub(super) variable: u32,
    pub(super) member: Option<u32>,
}

impl FloatOutput {
    pub(super) fn find(
        source: &Source,
        entry: EntryPoint,
        wanted: BuiltIn,
    ) -> Result<Option<Self>, Reason> {
        let is_wanted = |found: &BuiltInVariable| {
            found.built_in() == wanted && found.storage_class() == StorageClass::OUTPUT
        };
        let Some(found) = entry.built_ins().find(is_wanted) else { return Ok(None) };
        if found.ty().innermost().scalar() != Some(ScalarType::F32) {
            return Err(source.unexpected(found.id(), "a 32-bit float"));
        }
        // Only a variable with a typed pointer can be written by the code that is added.
        source.variable(found.id())?;
        Ok(Some(Self { variable: found.id(), member: found.member() }))
    }

    /// A pointer to the value, computed ahead of `user` if the output is a member of a block.
    pub(super) fn pointer(self, editor: &mut Editor, user: &Instruction) -> u32 {
        let Some(member) = self.member else { return self.variable };
        let float = editor.float_type();
        let ty = editor.pointer_type(spirv::StorageClass::Output, float);
        let member = editor.uint(member);
        let pointer = editor.new_id();
        editor.before(user).value(Op::AccessChain, ty, pointer, &[self.variable, member]);
        pointer
    }
}
