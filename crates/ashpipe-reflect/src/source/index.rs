//! One walk over a module for its debug information. What is malformed in it is passed over.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::lines::Lines;
use crate::binary::{self, Grammar, Instruction};

/// No path is longer. A name is compared wherever it is used, so one without a bound would be slow.
const MAX_NAME_WORDS: usize = 1024;

#[derive(Clone)]
pub(super) struct Place {
    pub(super) file: Arc<str>,
    pub(super) line: u32,
}

pub(super) struct DebugMember {
    pub(super) name: Arc<str>,
    pub(super) ty: u32,
    pub(super) place: Option<Place>,
}

/// The debug types that go into and out of a function.
#[derive(Default)]
pub(super) struct Signature {
    pub(super) parameters: HashMap<Arc<str>, u32>,
    pub(super) result: Option<u32>,
}

/// All keys are ids.
#[derive(Default)]
pub(super) struct Index {
    pub(super) lines: Lines,
    /// Of global variables, specialization constants and functions.
    pub(super) declarations: HashMap<u32, Place>,
    /// Of global variables and specialization constants.
    pub(super) first_uses: HashMap<u32, Place>,
    /// The first function that each function calls.
    pub(super) callees: HashMap<u32, u32>,
    /// The `DebugFunction` of each function, and the signature of that.
    pub(super) debug_functions: HashMap<u32, u32>,
    pub(super) signatures: HashMap<u32, Signature>,
    /// The debug type of each variable.
    pub(super) types: HashMap<u32, u32>,
    /// What an array, pointer, qualifier or alias among the debug types stands for.
    pub(super) inner_types: HashMap<u32, u32>,
    pub(super) composites: HashMap<u32, Vec<u32>>,
    pub(super) members: HashMap<u32, DebugMember>,
}

impl Index {
    pub(super) fn read(words: &[u32]) -> Self {
        let mut reader = Reader::default();
        for inst in binary::instructions(words).flatten() {
            reader.read(inst);
        }
        for (file, bytes) in reader.texts {
            reader.index.lines.add(file, &String::from_utf8_lossy(&bytes));
        }
        reader.index
    }
}

#[derive(Default)]
struct Reader<'w> {
    index: Index,
    /// The imports of non-semantic instructions, and whether each is the debug information.
    non_semantic: HashMap<u32, bool>,
    /// Each `OpString` that has not been taken as source text yet.
    strings: HashMap<u32, &'w [u32]>,
    names: HashMap<u32, Arc<str>>,
    numbers: HashMap<u32, u32>,
    /// The file of each `DebugSource`.
    sources: HashMap<u32, Arc<str>>,
    /// These stay bytes until they are whole, as a text may be continued inside a character.
    texts: Vec<(Arc<str>, Vec<u8>)>,
    function_places: HashMap<u32, Place>,
    /// The type that each `DebugTypeFunction` returns.
    results: HashMap<u32, u32>,
    globals: HashSet<u32>,
    function: Option<u32>,
    is_past_first_label: bool,
    /// The line that is in force.
    place: Option<Place>,
}

impl<'w> Reader<'w> {
    fn read(&mut self, inst: Instruction<'w>) {
        let Some(op) = Grammar::get().op(inst.opcode()) else { return };
        match (op, inst.operands()) {
            (Op::ExtInstImport, [id, name @ ..]) => {
                let name = bytes(name);
                if name.starts_with(b"NonSemantic.") {
                    self.non_semantic
                        .insert(*id, name.starts_with(b"NonSemantic.Shader.DebugInfo."));
                }
            }
            (Op::String, [id, text @ ..]) => {
                self.strings.insert(*id, text);
            }
            (Op::Source, [_language, _version, file, text @ ..]) => {
                if let Some(file) = self.name(*file) {
                    self.texts.push((file, bytes(text)));
                }
            }
            (Op::SourceContinued, text) => self.continue_text(text),
            (Op::Line, [file, line, ..]) => self.place = place(self.name(*file), *line),
            (Op::NoLine, _) => self.place = None,
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_type, id, set, number, rest @ ..])
                if self.non_semantic.contains_key(set) =>
            {
                if self.non_semantic[set] {
                    self.read_debug(*id, *number, rest);
                }
            }
            (Op::Function, [_type, id, ..]) => {
                self.function = Some(*id);
                self.is_past_first_label = false;
                self.note_function();
            }
            (Op::FunctionEnd, _) => {
                self.function = None;
                self.place = None;
            }
            _ if self.function.is_some() => self.read_code(op, inst),
            _ => self.read_global(op, inst.operands()),
        }
    }

    fn read_global(&mut self, op: Op, operands: &[u32]) {
        // A line stays in force over later declarations, but compilers mean it only for the first.
        let place = self.place.take();
        match (op, operands) {
            (Op::Constant, [_type, id, value, ..]) => {
                self.numbers.insert(*id, *value);
            }
            (
                Op::Variable
                | Op::UntypedVariableKHR
                | Op::SpecConstant
                | Op::SpecConstantTrue
                | Op::SpecConstantFalse,
                [_type, id, ..],
            ) => {
                self.globals.insert(*id);
                if let Some(place) = place {
                    self.index.declarations.insert(*id, place);
                }
            }
            _ => {}
        }
    }

    fn read_code(&mut self, op: Op, inst: Instruction) {
        let operands = inst.operands();
        if op == Op::Label {
            // A line ends with its block.
            if self.is_past_first_label {
                self.place = None;
            }
            self.is_past_first_label = true;
            return;
        }
        if let (Op::FunctionCall, [_type, _id, callee, ..]) = (op, operands)
            && let Some(caller) = self.function
        {
            self.index.callees.entry(caller).or_insert(*callee);
        }
        self.note_function();
        let Some(place) = &self.place else { return };
        // The cases of a switch are never globals, so their width does not matter.
        let is_switch = op == Op::Switch;
        for position in binary::id_positions(&inst, 2) {
            let id = operands[position];
            if self.globals.contains(&id) && (position == 0 || !is_switch) {
                self.index.first_uses.entry(id).or_insert_with(|| place.clone());
            }
        }
    }

    /// A function's first line stands for its declaration, unless that is given.
    fn note_function(&mut self) {
        if let (Some(function), Some(place)) = (self.function, &self.place) {
            self.index.declarations.entry(function).or_insert_with(|| place.clone());
        }
    }

    fn read_debug(&mut self, id: u32, number: u32, operands: &[u32]) {
        let Some(op) = DebugOp::from_u32(number) else { return };
        match (op, operands) {
            (DebugOp::DebugSource, [file, text @ ..]) => {
                let Some(file) = self.name(*file) else { return };
                self.sources.insert(id, file.clone());
                self.texts.push((file, Vec::new()));
                if let [text, ..] = text {
                    self.continue_text_with(*text);
                }
            }
            (DebugOp::DebugSourceContinued, [text, ..]) => self.continue_text_with(*text),
            (DebugOp::DebugLine, [source, line, ..]) => {
                self.place = self.debug_place(*source, *line)
            }
            (DebugOp::DebugNoLine, _) => self.place = None,
            (DebugOp::DebugGlobalVariable, [_name, ty, source, line, _, _, _, variable, ..]) => {
                self.index.types.insert(*variable, *ty);
                if let Some(place) = self.debug_place(*source, *line) {
                    self.index.declarations.insert(*variable, place);
                }
            }
            (DebugOp::DebugFunction, [_name, ty, source, line, ..]) => {
                self.index.signatures.entry(id).or_default().result = self.results.get(ty).copied();
                if let Some(place) = self.debug_place(*source, *line) {
                    self.function_places.insert(id, place);
                }
            }
            (DebugOp::DebugFunctionDefinition, [declared, function, ..]) => {
                self.index.debug_functions.insert(*function, *declared);
                if let Some(place) = self.function_places.get(declared) {
                    self.index.declarations.insert(*function, place.clone());
                }
            }
            (
                DebugOp::DebugTypePointer | DebugOp::DebugTypeQualifier | DebugOp::DebugTypeArray,
                [inner, ..],
            )
            | (DebugOp::DebugTypedef, [_, inner, ..]) => {
                self.index.inner_types.insert(id, *inner);
            }
            (DebugOp::DebugTypeFunction, [_flags, result, ..]) => {
                self.results.insert(id, *result);
            }
            // Only a parameter has the last operand.
            (DebugOp::DebugLocalVariable, [name, ty, _, _, _, function, _, _number]) => {
                let Some(name) = self.name(*name) else { return };
                self.index.signatures.entry(*function).or_default().parameters.insert(name, *ty);
            }
            (DebugOp::DebugTypeComposite, [_, _, _, _, _, _, _, _, _flags, members @ ..]) => {
                self.index.composites.insert(id, members.to_vec());
            }
            (DebugOp::DebugTypeMember, [name, ty, source, line, ..]) => {
                let Some(name) = self.name(*name) else { return };
                let place = self.debug_place(*source, *line);
                self.index.members.insert(id, DebugMember { name, ty: *ty, place });
            }
            _ => {}
        }
    }

    fn debug_place(&self, source: u32, line: u32) -> Option<Place> {
        place(self.sources.get(&source).cloned(), *self.numbers.get(&line)?)
    }

    fn name(&mut self, string: u32) -> Option<Arc<str>> {
        if !self.names.contains_key(&string) {
            let words = self.strings.get(&string)?;
            let name = bytes(&words[..words.len().min(MAX_NAME_WORDS)]);
            self.names.insert(string, String::from_utf8_lossy(&name).into());
        }
        self.names.get(&string).cloned()
    }

    /// Each string serves once, so that the texts are never larger than the module.
    fn continue_text_with(&mut self, string: u32) {
        if let Some(text) = self.strings.remove(&string) {
            self.continue_text(text);
        }
    }

    fn continue_text(&mut self, text: &[u32]) {
        if let Some((_, so_far)) = self.texts.last_mut() {
            so_far.extend(bytes(text));
        }
    }
}

/// Compilers give line 0 to what they made up themselves.
fn place(file: Option<Arc<str>>, line: u32) -> Option<Place> {
    if line == 0 { None } else { Some(Place { file: file?, line }) }
}

/// The string at the start of `words`.
fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}
