//! Which variables each entry point uses, and how.
//!
//! Each reachable function is summarized once, callees first: what it does to globals, what it
//! does to its parameters, and what it returns. A call substitutes its arguments into the callee's
//! summary, so no call tree is ever expanded.

mod body;
mod entry;
mod flow;

use rspirv::spirv::Op;
use smallvec::SmallVec;

use self::body::Interest;
use self::flow::{Flow, Summary};
use crate::binary::Instruction;
use crate::parse::ids::{Ids, Meaning};
use crate::tables::{Span, Tables};
use crate::{ParseError, ParseErrorKind as Kind};

type Result<T = ()> = std::result::Result<T, ParseError>;

#[derive(Clone, Copy)]
enum Progress {
    Waiting,
    /// On the path of calls being followed.
    Open,
    Done,
}

struct Function {
    id: u32,
    /// Rows of `Outline::instructions`.
    body: Span,
    /// Rows of `Outline::calls`.
    calls: Span,
    progress: Progress,
}

/// The functions of a module, reduced to the instructions that can involve a variable.
#[derive(Default)]
struct Outline {
    functions: SmallVec<[Function; 8]>,
    instructions: Vec<u32>,
    calls: SmallVec<[u32; 16]>,
}

/// Traces the functions that start at word `start`, and completes the entry points in `tables`.
pub(crate) fn trace(words: &[u32], start: usize, ids: &mut Ids, tables: &mut Tables) -> Result {
    let mut outline = Outline::default();
    self::outline(words, start, ids, &mut outline)?;
    let mut flow = Flow::new(words, ids, tables, outline.functions.len());
    let mut path = SmallVec::<[u32; 16]>::new();
    for row in 0..flow.tables.entry_points.len() {
        let entry = flow.tables.entry_points[row];
        let root = function(flow.ids, entry.function_id, entry.offset)?;
        path.push(root);
        while let Some(&index) = path.last() {
            let current = &mut outline.functions[index as usize];
            if matches!(current.progress, Progress::Done) {
                path.pop();
            } else if current.calls.len() == 0 {
                current.progress = Progress::Done;
                flow.summarize(index, current.body.of(&outline.instructions))?;
            } else {
                current.progress = Progress::Open;
                let call = outline.calls[current.calls.start as usize];
                current.calls.start += 1;
                let &[_, _, callee] = Instruction::read(words, call as usize)?.first()?;
                let callee = function(flow.ids, callee, call)?;
                if let Function { progress: Progress::Open, id, .. } =
                    outline.functions[callee as usize]
                {
                    return Err(ParseError::at(call as usize, Kind::Recursion(id)));
                }
                path.push(callee);
            }
        }
        flow.describe_entry_point(row, root)?;
    }
    Ok(())
}

fn function(ids: &Ids, id: u32, offset: u32) -> Result<u32> {
    match ids.meaning(id) {
        Meaning::Function(index) => Ok(index),
        _ => Err(ParseError::at(offset as usize, Kind::WrongId { id, expected: "a function" })),
    }
}

/// Checks the framing of every function and notes where its instructions of interest are.
#[inline(never)]
fn outline(words: &[u32], mut offset: usize, ids: &mut Ids, outline: &mut Outline) -> Result {
    const FUNCTION: u16 = Op::Function as u16;
    const END: u16 = Op::FunctionEnd as u16;
    const CALL: u16 = Op::FunctionCall as u16;

    let Outline { functions, instructions, calls } = outline;
    let (mut count, mut open) = (0, None);
    while offset < words.len() {
        let inst = Instruction::read(words, offset)?;
        if count >= instructions.len() {
            instructions.resize((count * 4).max(128), 0);
        }
        // Always written and seldom kept, which spares a branch that no processor could predict.
        instructions[count] = offset as u32;
        let ty = words[(offset + 1).min(words.len() - 1)];
        let wanted = match matches!(ids.meaning(ty), Meaning::Reference(_)) {
            true => Interest::ByType,
            false => Interest::Always,
        };
        count += usize::from(Interest::of(inst.opcode()) >= wanted);
        offset += 1 + inst.operands().len();
        if !(FUNCTION..=CALL).contains(&inst.opcode()) {
            continue;
        }
        match (inst.opcode(), open) {
            (CALL, _) => calls.push(inst.offset() as u32),
            (FUNCTION, None) => {
                let &[_, id] = inst.first()?;
                ids.define(id, Meaning::Function(functions.len() as u32), inst)?;
                open = Some((id, count, calls.len()));
            }
            (END, Some((id, first, first_call))) => {
                let (body, calls) = (Span::new(first, count), Span::new(first_call, calls.len()));
                functions.push(Function { id, body, calls, progress: Progress::Waiting });
                open = None;
            }
            (FUNCTION | END, _) => {
                return Err(inst.malformed("OpFunction and OpFunctionEnd do not pair up"));
            }
            _ => {}
        }
    }
    open.map_or(Ok(()), |_| Err(ParseError::at(offset, Kind::Truncated("inside a function"))))
}

impl Flow<'_> {
    fn summary(&self, function: u32) -> Summary {
        self.summaries[function as usize]
    }
}
