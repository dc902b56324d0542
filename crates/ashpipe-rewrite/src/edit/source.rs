//! The module being rewritten, indexed for look-ups.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use ashpipe_reflect::ParseError;
use ashpipe_reflect::binary::{self, Instruction};
use ashpipe_reflect::text::Printable;
use rspirv::spirv::Op;

use super::grammar::{self, Decode, Positions};
use crate::Reason;

/// Names are cut here, since many changes may each quote the same one.
const LONGEST_NAME_WORDS: usize = 64;

/// The instructions of a module that reflection has accepted.
pub(crate) struct Source<'a> {
    pub(super) words: &'a [u32],
    instructions: Vec<Instruction<'a>>,
    /// How many instructions come before the first function.
    preamble: usize,
    functions: BTreeMap<u32, Range<usize>>,
    definitions: HashMap<u32, usize>,
    names: HashMap<u32, &'a [u32]>,
    debug_sets: HashSet<u32>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(words: &'a [u32]) -> Result<Self, ParseError> {
        let instructions: Vec<_> = binary::instructions(words).collect::<Result<_, _>>()?;
        let preamble = instructions.iter().take_while(|inst| !inst.is(Op::Function)).count();
        let (mut functions, mut start) = (BTreeMap::new(), preamble);
        let mut definitions = HashMap::with_capacity(instructions.len());
        let (mut names, mut debug_sets) = (HashMap::new(), HashSet::new());
        for (index, inst) in instructions.iter().enumerate() {
            definitions.extend(inst.result().map(|id| (id, index)));
            match (inst.op(), inst.operands()) {
                (Some(Op::Function), _) => start = index,
                (Some(Op::FunctionEnd), _) if index > preamble => {
                    functions.insert(instructions[start].operand(1), start..index + 1);
                }
                (Some(Op::Name), [id, name @ ..]) => {
                    names.insert(*id, name.get(..LONGEST_NAME_WORDS).unwrap_or(name));
                }
                (Some(Op::ExtInstImport), [id, name @ ..])
                    if grammar::string(name).contains("DebugInfo") =>
                {
                    debug_sets.insert(*id);
                }
                _ => {}
            }
        }
        Ok(Self { words, instructions, preamble, functions, definitions, names, debug_sets })
    }

    /// Everything before the first function.
    pub(crate) fn preamble(&self) -> &[Instruction<'a>] {
        &self.instructions[..self.preamble]
    }

    /// The instructions before the first function that have this opcode.
    pub(crate) fn all(&self, op: Op) -> impl Iterator<Item = &Instruction<'a>> {
        self.preamble().iter().filter(move |inst| inst.is(op))
    }

    /// Every function, called or not.
    pub(crate) fn code(&self) -> &[Instruction<'a>] {
        &self.instructions[self.preamble..]
    }

    /// A function, from `OpFunction` to `OpFunctionEnd`.
    pub(crate) fn function(&self, id: u32) -> &[Instruction<'a>] {
        self.functions.get(&id).map_or(&[], |range| &self.instructions[range.clone()])
    }

    pub(super) fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        let calls = self.function(function).iter().filter(|inst| inst.is(Op::FunctionCall));
        calls.map(|call| call.operand(2))
    }

    /// The functions `roots`, and all that they call however indirectly.
    pub(crate) fn call_tree(&self, roots: impl IntoIterator<Item = u32>) -> BTreeSet<u32> {
        reachable(roots, |function| self.callees(function))
    }

    pub(crate) fn definition(&self, id: u32) -> Option<&Instruction<'a>> {
        self.definitions.get(&id).map(|&index| &self.instructions[index])
    }

    /// The definition of `id`, if it has this opcode.
    pub(crate) fn defined_by(&self, op: Op, id: u32) -> Option<&Instruction<'a>> {
        self.definition(id).filter(|inst| inst.is(op))
    }

    /// The declaration of a variable, and the id of the type that it holds.
    pub(crate) fn variable(&self, id: u32) -> Result<(&Instruction<'a>, u32), Reason> {
        let typed = self.defined_by(Op::Variable, id).and_then(|variable| {
            Some((variable, self.defined_by(Op::TypePointer, variable.operand(0))?.operand(2)))
        });
        typed.ok_or_else(|| self.unexpected(id, "a variable with a typed pointer"))
    }

    /// The id under which an extended instruction set is imported.
    pub(crate) fn import(&self, name: &str) -> Option<u32> {
        self.all(Op::ExtInstImport).find_map(|import| {
            let (id, imported) = import.operands().split_first()?;
            (grammar::string(imported) == name).then_some(*id)
        })
    }

    /// Whether the instruction only describes the source code to a debugger.
    pub(crate) fn is_debug_info(&self, inst: &Instruction) -> bool {
        matches!(inst.op(), Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR))
            && self.debug_sets.contains(&inst.operand(2))
    }

    /// Where an instruction in a function has one of the `wanted` ids among its operands.
    pub(crate) fn mentions(&self, inst: &Instruction, wanted: impl Fn(u32) -> bool) -> Positions {
        if !inst.operands().iter().any(|&word| wanted(word)) {
            return Positions::new();
        }
        let is_wide_switch = inst.is(Op::Switch) && self.integer_width(inst.operand(0)) > Some(32);
        let mut positions = grammar::id_positions(inst, 2 + usize::from(is_wide_switch));
        positions.retain(|position| wanted(inst.operand(*position)));
        positions
    }

    fn integer_width(&self, value: u32) -> Option<u32> {
        Some(self.defined_by(Op::TypeInt, self.definition(value)?.operand(0))?.operand(1))
    }

    pub(crate) fn name(&self, id: u32) -> Option<String> {
        self.names.get(&id).map(|name| grammar::string(name)).filter(|name| !name.is_empty())
    }

    /// `` `name` ``, or `%id` as a disassembler would write something nameless.
    pub(crate) fn label(&self, id: u32) -> String {
        self.name(id).map_or_else(|| format!("%{id}"), |name| format!("`{}`", Printable(&name)))
    }

    pub(crate) fn unexpected(&self, id: u32, expected: &'static str) -> Reason {
        Reason::Declaration { item: self.label(id), expected }
    }

    pub(crate) fn cannot_redirect(&self, id: u32, user: &Instruction) -> Reason {
        let instruction = match user.op() {
            Some(op) => format!("Op{op:?}"),
            None => format!("the unknown opcode {}", user.opcode()),
        };
        Reason::Use { item: self.label(id), instruction }
    }
}

/// The nodes of a graph that can be reached from `roots`, themselves included.
pub(crate) fn reachable<Next: IntoIterator<Item = u32>>(
    roots: impl IntoIterator<Item = u32>,
    next: impl Fn(u32) -> Next,
) -> BTreeSet<u32> {
    let (mut reached, mut open) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(node) = open.pop() {
        if reached.insert(node) {
            open.extend(next(node));
        }
    }
    reached
}
