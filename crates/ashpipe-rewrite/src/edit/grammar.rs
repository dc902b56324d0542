//! What the grammar says about an instruction: its section and its result.

use std::sync::LazyLock;

use ashpipe_reflect::binary::Instruction;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::Op;

/// The parts of a module, in the order that SPIR-V prescribes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Capabilities,
    Imports,
    /// The memory model, entry points and execution modes.
    Modes,
    Names,
    Annotations,
    Globals,
    Functions,
}

impl Section {
    pub(super) const COUNT: usize = Self::Functions as usize + 1;

    /// The section of an instruction that comes before the first function.
    pub(super) fn of(op: Op) -> Self {
        use Op::*;
        match op {
            Capability => Self::Capabilities,
            Extension | ExtInstImport => Self::Imports,
            MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId => Self::Modes,
            String | Source | SourceContinued | SourceExtension | Name | MemberName => Self::Names,
            // It must follow all names, so new names have to go in ahead of it.
            ModuleProcessed => Self::Annotations,
            _ if op.is_annotation() => Self::Annotations,
            _ => Self::Globals,
        }
    }
}

/// Reads an instruction that nothing has validated.
pub(crate) trait Decode {
    /// `None` if it is newer than our grammar.
    fn grammar(&self) -> Option<&'static grammar::Instruction<'static>>;

    fn op(&self) -> Option<Op> {
        self.grammar().map(|known| known.opcode)
    }

    /// A missing operand reads as 0, which is no id.
    fn operand(&self, position: usize) -> u32;

    /// The id that it defines.
    fn result(&self) -> Option<u32>;

    fn is(&self, op: Op) -> bool {
        self.op() == Some(op)
    }

    /// The id of the set that it is from, if it is an extended instruction.
    fn extended_set(&self) -> Option<u32> {
        match self.op()? {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => Some(self.operand(2)),
            _ => None,
        }
    }

    /// The one id that it gives a name, a decoration or an execution mode.
    fn annotated(&self) -> Option<u32> {
        match self.op()? {
            Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate => None,
            Op::Name | Op::MemberName | Op::ExecutionMode | Op::ExecutionModeId => {
                Some(self.operand(0))
            }
            op if op.is_annotation() => Some(self.operand(0)),
            _ => None,
        }
    }
}

impl Decode for Instruction<'_> {
    fn grammar(&self) -> Option<&'static grammar::Instruction<'static>> {
        lookup(self.opcode())
    }

    fn operand(&self, position: usize) -> u32 {
        self.operands().get(position).copied().unwrap_or(0)
    }

    fn result(&self) -> Option<u32> {
        // The result comes first, or second if it has a type.
        let mut leading = self.grammar()?.operands.iter().take(2);
        let position = leading.position(|operand| operand.kind == OperandKind::IdResult)?;
        self.operands().get(position).copied()
    }
}

/// rspirv's own lookup is a linear search.
fn lookup(opcode: u16) -> Option<&'static grammar::Instruction<'static>> {
    static BY_OPCODE: LazyLock<Vec<Option<&grammar::Instruction>>> = LazyLock::new(|| {
        let highest = INSTRUCTION_TABLE.iter().map(|known| known.opcode as usize).max();
        let mut table = vec![None; highest.unwrap_or(0) + 1];
        for known in INSTRUCTION_TABLE.iter() {
            table[known.opcode as usize] = Some(known);
        }
        table
    });
    *BY_OPCODE.get(usize::from(opcode))?
}

/// The string at the start of `words`.
pub(crate) fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}
