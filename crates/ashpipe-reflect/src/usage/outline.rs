//! A first, quick pass over the functions, which picks out the instructions worth tracing.

use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::Result;
use crate::binary::{Instruction, id_positions};
use crate::operations::writes_whole_texel;
use crate::parse::ids::{Ids, Meaning};
use crate::tables::{Span, Tables};
use crate::{ParseError, ParseErrorKind as Kind};

const FUNCTION: u16 = Op::Function as u16;
const END: u16 = Op::FunctionEnd as u16;
const CALL: u16 = Op::FunctionCall as u16;
const FORWARD_REFERENCE: u16 = Op::ExtInstWithForwardRefsKHR as u16;
const IMAGE_WRITE: u16 = Op::ImageWrite as u16;

/// Room for the instructions of interest in most shaders.
const USUAL_INSTRUCTIONS: usize = 128;

/// Up to this opcode, only `OpFunctionCall` has a shader run a function.
pub(super) const LAST_CORE: u16 = Op::PtrDiff as u16;

/// The functions of a module, reduced to the instructions that can involve a variable.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) functions: SmallVec<[Function; 8]>,
    /// The offsets of those instructions, followed by spare room.
    pub(super) instructions: Vec<u32>,
    pub(super) calls: SmallVec<[Call; 16]>,
    unfinished: Option<Start>,
}

/// The instruction at `offset` calls a function, or may.
#[derive(Clone, Copy)]
pub(super) enum Call {
    /// An `OpFunctionCall`.
    Plain { offset: u32, callee: u32 },
    /// An extension's instruction. Which functions it names is known only once all are defined.
    Extension { offset: u32 },
}

pub(super) struct Function {
    /// Rows of `Outline::instructions`.
    pub(super) body: Span,
    /// The rows of `Outline::calls` that tracing has not followed yet.
    pub(super) calls_left: Span,
    pub(super) progress: Progress,
}

#[derive(Clone, Copy)]
pub(super) enum Progress {
    Waiting,
    /// On the path of calls being followed.
    Open,
    Done,
}

/// The first rows of a function whose end is still to come.
#[derive(Clone, Copy)]
struct Start {
    instruction: usize,
    call: usize,
}

impl Outline {
    /// Checks the framing of every function from `offset` on, and notes what is of interest in it.
    #[inline(never)]
    pub(super) fn scan(
        &mut self,
        words: &[u32],
        mut offset: usize,
        ids: &mut Ids,
        tables: &mut Tables,
    ) -> Result {
        let least_to_examine =
            if tables.has_referring_aggregates { Interest::Aggregate } else { Interest::ByType };
        // The filler is never read. It is not zero, so that this asks for no zeroed memory.
        self.instructions = vec![u32::MAX; USUAL_INSTRUCTIONS];
        let mut kept = 0;
        while offset < words.len() {
            let inst = Instruction::read(words, offset)?;
            if kept >= self.instructions.len() {
                self.instructions.resize(kept * 4, u32::MAX);
            }
            let interest = Interest::of(inst.opcode());
            // Always written and seldom kept, which spares a branch that could not be predicted.
            self.instructions[kept] = offset as u32;
            kept += usize::from(interest == Interest::Always);
            offset += 1 + inst.operands().len();
            if interest < least_to_examine {
                continue;
            }

            if interest != Interest::Landmark {
                let Some(&ty) = inst.operands().first() else { continue };
                kept += usize::from(matches!(ids.meaning(ty), Meaning::Reference(_)));
            } else if inst.opcode() == IMAGE_WRITE {
                kept += 1;
                let earlier = &self.instructions[..kept];
                tables.needs_scan |= !writes_whole_texel(inst, words, earlier, ids, tables);
            } else {
                kept += usize::from(!matches!(inst.opcode(), FUNCTION | END));
                self.add_structure(inst, kept, ids)?;
            }
        }
        if self.unfinished.is_some() {
            return Err(ParseError::at(offset, Kind::Truncated("inside a function")));
        }
        Ok(())
    }

    pub(super) fn is_open(&self, function: u32) -> bool {
        matches!(self.functions[function as usize].progress, Progress::Open)
    }

    /// Takes an instruction that may start, end or name a function, after `kept` of interest.
    fn add_structure(&mut self, inst: Instruction, kept: usize, ids: &mut Ids) -> Result {
        match (inst.opcode(), self.unfinished) {
            (CALL, _) => {
                let &[_, _, callee] = inst.first()?;
                self.calls.push(Call::Plain { offset: inst.offset() as u32, callee });
            }
            // Debug information names functions, and runs none.
            (FORWARD_REFERENCE, _) => {}
            (opcode, Some(_)) if opcode > LAST_CORE => {
                self.calls.push(Call::Extension { offset: inst.offset() as u32 });
            }
            (FUNCTION, None) => {
                let &[_, id] = inst.first()?;
                ids.define(id, Meaning::Function(self.functions.len() as u32), inst)?;
                self.unfinished = Some(Start { instruction: kept, call: self.calls.len() });
            }
            (END, Some(start)) => {
                self.functions.push(Function {
                    body: Span::new(start.instruction, kept),
                    calls_left: Span::new(start.call, self.calls.len()),
                    progress: Progress::Waiting,
                });
                self.unfinished = None;
            }
            (FUNCTION | END, _) => {
                return Err(inst.malformed("OpFunction and OpFunctionEnd do not pair up"));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The rows of the functions among the operands of an extension's instruction.
#[cold]
pub(super) fn named_functions(inst: Instruction, ids: &Ids) -> Vec<u32> {
    let mut functions = Vec::new();
    // Few name one, and this is quicker to see than which of the words are ids.
    let is_function = |&word: &u32| matches!(ids.meaning(word), Meaning::Function(_));
    if !inst.operands().iter().any(is_function) {
        return functions;
    }
    for position in id_positions(&inst, 2) {
        if let Meaning::Function(function) = ids.meaning(inst.operands()[position]) {
            functions.push(function);
        }
    }
    functions
}

/// When an instruction can involve a variable. The outline examines all from some variant on.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Interest {
    /// It can have neither a pointer nor a handle among its operands.
    Never,
    Always,
    /// Like `ByType`, but only where a struct or an array can hold a pointer or a handle.
    Aggregate,
    /// It moves values about, so only if its result is a pointer or a handle.
    ByType,
    /// The outline has more to do with it than to list it.
    Landmark,
}

impl Interest {
    #[inline(always)]
    fn of(opcode: u16) -> Self {
        // The first and last opcode of each run. Whatever is in none is always of interest.
        const RUNS: [(Op, Op, Interest); 19] = [
            (Op::Line, Op::Line, Interest::Never),
            (Op::NoLine, Op::NoLine, Interest::Never),
            (Op::VectorExtractDynamic, Op::VectorShuffle, Interest::Never),
            (Op::Transpose, Op::Transpose, Interest::Never),
            (Op::ConvertFToU, Op::QuantizeToF16, Interest::Never),
            (Op::SNegate, Op::LogicalNot, Interest::Never),
            // The bit operations and the barriers around these have needs of their own.
            (Op::IEqual, Op::Not, Interest::Never),
            (Op::DPdx, Op::EndStreamPrimitive, Interest::Never),
            (Op::LoopMerge, Op::Return, Interest::Never),
            (Op::Unreachable, Op::Unreachable, Interest::Never),
            (Op::Undef, Op::Undef, Interest::ByType),
            (Op::CompositeConstruct, Op::CompositeInsert, Interest::Aggregate),
            (Op::CopyObject, Op::CopyObject, Interest::ByType),
            (Op::Bitcast, Op::Bitcast, Interest::ByType),
            (Op::Select, Op::Select, Interest::ByType),
            (Op::Phi, Op::Phi, Interest::ByType),
            (Op::Function, Op::Function, Interest::Landmark),
            (Op::FunctionEnd, Op::FunctionCall, Interest::Landmark),
            (Op::ImageWrite, Op::ImageWrite, Interest::Landmark),
        ];
        const EXTENSIONS: usize = LAST_CORE as usize + 1;
        const TABLE: [Interest; EXTENSIONS + 1] = {
            let mut table = [Interest::Always; EXTENSIONS + 1];
            table[EXTENSIONS] = Interest::Landmark;
            let mut run = 0;
            while run < RUNS.len() {
                let (first, last, interest) = RUNS[run];
                let mut opcode = first as usize;
                while opcode <= last as usize {
                    table[opcode] = interest;
                    opcode += 1;
                }
                run += 1;
            }
            table
        };
        // Higher opcodes share the last entry.
        TABLE[usize::from(opcode).min(EXTENSIONS)]
    }
}
