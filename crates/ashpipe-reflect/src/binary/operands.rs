//! Which operands of an instruction are ids.

use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::MemoryAccess;
use smallvec::SmallVec;

use super::{Grammar, Instruction};

/// How many words the string at the start of `words` takes.
#[doc(hidden)]
pub fn string_length(words: &[u32]) -> usize {
    match words.iter().position(|word| word.to_le_bytes().contains(&0)) {
        Some(terminator) => terminator + 1,
        None => words.len(),
    }
}

/// Positions among the operands of an instruction.
#[doc(hidden)]
pub type Positions = SmallVec<[usize; 8]>;

/// The positions of the ids among the operands of an instruction in a function. A case of
/// `OpSwitch` takes `case_words`, its label included. Any word of an unknown instruction may be one.
#[doc(hidden)]
pub fn id_positions(inst: &Instruction, case_words: usize) -> Positions {
    let words = inst.operands();
    let grammar = Grammar::get();
    let Some(op) = grammar.op(inst.opcode()) else { return (0..words.len()).collect() };
    let mut ids = Positions::new();
    let mut at = 0;
    for operand in grammar.operands(op) {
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
