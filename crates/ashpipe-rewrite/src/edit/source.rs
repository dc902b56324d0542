//! The module being rewritten, indexed for look-ups.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use ashpipe_reflect::ParseError;
use ashpipe_reflect::binary::{self, Instruction, Positions};
use ashpipe_reflect::text::Printable;
use rspirv::spirv::Op;

use super::grammar::{self, Decode};
use crate::Reason;

/// Names are cut here, since many changes may each quote the same one.
const LONGEST_NAME_WORDS: usize = 64;

/// The instructions of a module that reflection has accepted.
pub(crate) struct Source<'a> {
    pub(super) words: &'a [u32],
    instructions: Vec<Instruction<'a>>,
    /// How many instructions come before the first function.
    preamble: usize,
    /// This and `definitions` lead from an id to positions in `instructions`.
    functions: BTreeMap<u32, Range<usize>>,
    definitions: HashMap<u32, usize>,
    names: HashMap<u32, &'a [u32]>,
    /// The ids of the extended instruction sets that hold debug information.
    debug_sets: HashSet<u32>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(words: &'a [u32]) -> Result<Self, ParseError> {
        let instructions: Vec<_> = binary::instructions(words).collect::<Result<_, _>>()?;
        let preamble = instructions.iter().take_while(|inst| !inst.is(Op::Function)).count();
        let mut functions = BTreeMap::new();
        let mut function_start = preamble;
        let mut definitions = HashMap::with_capacity(instructions.len());
        let mut names = HashMap::new();
        let mut debug_sets = HashSet::new();
        for (index, inst) in instructions.iter().enumerate() {
            if let Some(id) = inst.result() {
                definitions.insert(id, index);
            }
            match (inst.op(), inst.operands()) {
                (Some(Op::Function), _) => function_start = index,
                // Reflection steps over a stray end among the declarations, so there may be one.
                (Some(Op::FunctionEnd), _) if index > preamble => {
                    let id = instructions[function_start].operand(1);
                    functions.insert(id, function_start..index + 1);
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

    pub(crate) fn instructions(&self) -> &[Instruction<'a>] {
        &self.instructions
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
        match self.functions.get(&id) {
            Some(range) => &self.instructions[range.clone()],
            None => &[],
        }
    }

    /// The functions that `function` calls, or names for another instruction to call.
    pub(super) fn callees(&self, function: u32) -> Vec<u32> {
        let mut callees = Vec::new();
        // The first instruction names the function itself, and debug information may too.
        for inst in self.function(function).iter().skip(1).filter(|inst| !self.is_debug_info(inst))
        {
            for position in self.mentions(inst, |id| self.functions.contains_key(&id)) {
                callees.push(inst.operand(position));
            }
        }
        callees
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
        if let Some(variable) = self.defined_by(Op::Variable, id)
            && let Some(pointer) = self.defined_by(Op::TypePointer, variable.operand(0))
        {
            let pointee = pointer.operand(2);
            return Ok((variable, pointee));
        }
        Err(self.unexpected(id, "a variable with a typed pointer"))
    }

    /// The id under which an extended instruction set is imported.
    pub(crate) fn import(&self, name: &str) -> Option<u32> {
        self.imports(|imported| imported == name).into_iter().min()
    }

    /// The ids of the extended instruction sets whose names are `wanted`.
    pub(crate) fn imports(&self, wanted: impl Fn(&str) -> bool) -> HashSet<u32> {
        let mut ids = HashSet::new();
        for import in self.all(Op::ExtInstImport) {
            if let [id, name @ ..] = import.operands()
                && wanted(&grammar::string(name))
            {
                ids.insert(*id);
            }
        }
        ids
    }

    /// Whether the instruction only describes the source code to a debugger.
    pub(crate) fn is_debug_info(&self, inst: &Instruction) -> bool {
        inst.extended_set().is_some_and(|set| self.debug_sets.contains(&set))
    }

    /// Where an instruction in a function has one of the `wanted` ids among its operands.
    pub(crate) fn mentions(&self, inst: &Instruction, wanted: impl Fn(u32) -> bool) -> Positions {
        // Most instructions have no such word at all, and need not be decoded.
        if !inst.operands().iter().any(|&word| wanted(word)) {
            return Positions::new();
        }
        // A case is a literal as wide as the selector, and a label.
        let is_wide_switch = inst.is(Op::Switch) && self.integer_width(inst.operand(0)) > Some(32);
        let case_words = if is_wide_switch { 3 } else { 2 };
        let mut positions = binary::id_positions(inst, case_words);
        positions.retain(|position| wanted(inst.operand(*position)));
        positions
    }

    fn integer_width(&self, value: u32) -> Option<u32> {
        let ty = self.definition(value)?.operand(0);
        let width = self.defined_by(Op::TypeInt, ty)?.operand(1);
        Some(width)
    }

    pub(crate) fn name(&self, id: u32) -> Option<String> {
        let name = grammar::string(self.names.get(&id)?);
        if name.is_empty() { None } else { Some(name) }
    }

    /// `` `name` ``, or `%id` as a disassembler would write something nameless.
    pub(crate) fn label(&self, id: u32) -> String {
        match self.name(id) {
            Some(name) => format!("`{}`", Printable(&name)),
            None => format!("%{id}"),
        }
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
    let mut reached = BTreeSet::new();
    let mut open = Vec::from_iter(roots);
    while let Some(node) = open.pop() {
        if reached.insert(node) {
            open.extend(next(node));
        }
    }
    reached
}
