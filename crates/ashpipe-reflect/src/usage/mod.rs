//! Which variables each entry point uses, and how.
//!
//! Each reachable function is summarized once, callees first: what it does to globals, what it
//! does to its parameters, and what it returns. A call substitutes its arguments into the callee's
//! summary, so no call tree is ever expanded.

mod access;
mod body;
mod entry;
mod flow;
mod heaps;
mod joins;
mod notes;
mod outline;
mod place;
mod summary;

use smallvec::SmallVec;

use self::flow::Flow;
use self::outline::{Call, Outline, Progress, named_functions};
use crate::binary::Instruction;
use crate::parse::ids::{Ids, Meaning};
use crate::tables::Tables;
use crate::{ParseError, ParseErrorKind as Kind};

type Result<T = ()> = std::result::Result<T, ParseError>;

/// Traces the functions that start at word `start`, and completes the entry points in `tables`.
pub(crate) fn trace(words: &[u32], start: usize, ids: &mut Ids, tables: &mut Tables) -> Result {
    let mut outline = Outline::default();
    outline.scan(words, start, ids, tables)?;
    let mut flow = Flow::new(words, ids, tables, outline.functions.len());
    // The functions still to finish. Recursing instead would let a long chain overflow the stack.
    let mut path = SmallVec::<[u32; 16]>::new();
    for row in 0..flow.tables.entry_points.len() {
        let entry = flow.tables.entry_points[row];
        let root = function(flow.ids, entry.function_id, entry.offset)?;
        path.push(root);
        while let Some(&index) = path.last() {
            let current = &mut outline.functions[index as usize];
            if matches!(current.progress, Progress::Done) {
                path.pop();
            } else if current.calls_left.len() == 0 {
                // Every callee has its summary by now.
                current.progress = Progress::Done;
                flow.summarize(index, current.body.of(&outline.instructions))?;
            } else {
                current.progress = Progress::Open;
                let call = outline.calls[current.calls_left.start as usize];
                current.calls_left.start += 1;
                match call {
                    Call::Plain { offset, callee: id } => {
                        let callee = function(flow.ids, id, offset)?;
                        if outline.is_open(callee) {
                            return Err(ParseError::at(offset as usize, Kind::Recursion(id)));
                        }
                        path.push(callee);
                    }
                    Call::Extension { offset } => {
                        let inst = Instruction::read(words, offset as usize)?;
                        for callee in named_functions(inst, flow.ids) {
                            // In an unknown instruction, a literal can look like a caller's id.
                            if !outline.is_open(callee) {
                                path.push(callee);
                            }
                        }
                    }
                }
            }
        }
        flow.describe_entry_point(row, root)?;
    }
    Ok(())
}

/// The row of the function `id`, which the instruction at `offset` names.
fn function(ids: &Ids, id: u32, offset: u32) -> Result<u32> {
    match ids.meaning(id) {
        Meaning::Function(index) => Ok(index),
        _ => Err(ParseError::at(offset as usize, Kind::WrongId { id, expected: "a function" })),
    }
}
