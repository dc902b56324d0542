//! What the grammar says about an instruction: its section, its result, and which words are ids.

use std::sync::LazyLock;

use ashpipe_reflect::binary::Instruction;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{MemoryAccess, Op};
use smallvec::SmallVec;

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
    fn op(&self) -> Option<Op>;

    /// A missing operand reads as 0, which is no id.
    fn operand(&self, position: usize) -> u32;

    /// The id that it defines.
    fn result(&self) -> Option<u32>;

    fn is(&self, op: Op) -> bool {
        self.op() == Some(op)
    }
}

impl Decode for Instruction<'_> {
    fn op(&self) -> Option<Op> {
        lookup(self.opcode()).map(|known| known.opcode)
    }

    fn operand(&self, position: usize) -> u32 {
        self.operands().get(position).copied().unwrap_or(0)
    }

    fn result(&self) -> Option<u32> {
        // The result comes first, or second if it has a type.
        let mut leading = lookup(self.opcode())?.operands.iter().take(2);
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

/// How many words the string at the start of `words` takes.
pub(super) fn string_length(words: &[u32]) -> usize {
    match words.iter().position(|word| word.to_le_bytes().contains(&0)) {
        Some(terminator) => terminator + 1,
        None => words.len(),
    }
}

/// The string at the start of `words`.
pub(super) fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

pub(super) type Positions = SmallVec<[usize; 8]>;

/// The positions of the ids among the operands of an instruction in a function. A case of
/// `OpSwitch` takes `case_words`, its label included. Any word of an unknown instruction may be one.
pub(super) fn id_positions(inst: &Instruction, case_words: usize) -> Positions {
    let words = inst.operands();
    let Some(known) = lookup(inst.opcode()) else { return (0..words.len()).collect() };
    let mut ids = Positions::new();
    let mut at = 0;
    for operand in known.operands {
        while at < words.len() {
            let width = Width::of(operand.kind, &words[at..], case_words);
            let first_id = at + width.literals;
            // A malformed instruction may end in the middle of an operand.
            at = words.len().min(first_id + width.ids);
            ids.extend(first_id..at);
            if operand.quantifier != OperandQuantifier::ZeroOrMore {
                break;
            }
        }
    }
    ids
}

/// The words of one operand: first its literals, then its ids.
struct Width {
    literals: usize,
    ids: usize,
}

impl Width {
    /// The width of the operand at the start of `words`, which is not empty.
    fn of(kind: OperandKind, words: &[u32], case_words: usize) -> Self {
        use OperandKind as Kind;
        match kind {
            Kind::IdResultType
            | Kind::IdResult
            | Kind::IdRef
            | Kind::IdScope
            | Kind::IdMemorySemantics => Self { literals: 0, ids: 1 },
            Kind::PairIdRefIdRef => Self { literals: 0, ids: 2 },
            Kind::PairLiteralIntegerIdRef => Self { literals: case_words - 1, ids: 1 },
            Kind::LiteralString => Self { literals: string_length(words), ids: 0 },
            // These come last in an instruction, and their mask is followed only by ids.
            Kind::ImageOperands | Kind::TensorOperands | Kind::TensorAddressingOperands => {
                Self { literals: 1, ids: words.len() - 1 }
            }
            Kind::MemoryAccess => {
                Self::of_memory_access(MemoryAccess::from_bits_truncate(words[0]))
            }
            _ => Self { literals: 1, ids: 0 },
        }
    }

    fn of_memory_access(mask: MemoryAccess) -> Self {
        let with_id = MemoryAccess::MAKE_POINTER_AVAILABLE
            | MemoryAccess::MAKE_POINTER_VISIBLE
            | MemoryAccess::ALIAS_SCOPE_INTEL_MASK
            | MemoryAccess::NO_ALIAS_INTEL_MASK;
        // The mask is a literal itself, and an alignment follows it ahead of any id.
        let literals = if mask.contains(MemoryAccess::ALIGNED) { 2 } else { 1 };
        Self { literals, ids: (mask & with_id).iter().count() }
    }
}
