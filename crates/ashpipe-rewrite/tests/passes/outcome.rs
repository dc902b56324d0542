//! A rewritten module that `spirv-val` has accepted, and ways to look into it.

use ashpipe_reflect::{BuiltIn, BuiltInVariable, EntryPoint, Module, StorageClass};
use ashpipe_rewrite::{Pass, Rewritten, rewrite};
use rspirv::spirv::Op;

use crate::support::{Instruction, instructions, shader};

pub(crate) struct Outcome {
    pub(crate) module: Module,
    pub(crate) code: Vec<Instruction>,
    /// The changes, as they are displayed.
    pub(crate) changes: Vec<String>,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn new(output: &Rewritten) -> Self {
        assert_eq!(testkit::spirv_val(output.words()), Ok(()));
        Self {
            module: Module::from_words(output.words()).unwrap(),
            code: instructions(output.words()),
            changes: output.changes().iter().map(ToString::to_string).collect(),
        }
    }

    #[track_caller]
    pub(crate) fn of(name: &str, entry: usize, pass: Pass) -> Self {
        Self::new(&rewrite(&shader(name), entry, &[pass]).unwrap())
    }

    pub(crate) fn entry(&self, index: usize) -> EntryPoint<'_> {
        self.module.entry_point(index).unwrap()
    }

    pub(crate) fn built_ins(&self, entry: usize, wanted: BuiltIn) -> Vec<BuiltInVariable<'_>> {
        self.entry(entry).built_ins().filter(|found| found.built_in() == wanted).collect()
    }

    pub(crate) fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.code.iter().filter(move |inst| inst.is(op))
    }

    /// The operands of the `op` that defines the value `id`, after its type and the id.
    #[track_caller]
    pub(crate) fn operands(&self, op: Op, id: u32) -> &[u32] {
        let definition = self.all(op).find(|inst| inst.operands[1] == id);
        &definition.unwrap_or_else(|| panic!("%{id} is no Op{op:?}")).operands[2..]
    }

    /// The variable that a pointer leads into, and the constant indices on the way.
    pub(crate) fn target(&self, pointer: u32) -> (u32, Vec<u32>) {
        if self.all(Op::Variable).any(|variable| variable.operands[1] == pointer) {
            return (pointer, Vec::new());
        }
        let (variable, path) = self.operands(Op::AccessChain, pointer).split_first().unwrap();
        (*variable, path.iter().map(|&index| self.operands(Op::Constant, index)[0]).collect())
    }

    /// The value that is stored to `output` right before each `op` in the entry point's function,
    /// or in any function for other instructions than a return.
    #[track_caller]
    pub(crate) fn stored_before(&self, op: Op, entry: usize, output: BuiltIn) -> Vec<u32> {
        let mut outputs = self.built_ins(entry, output);
        outputs.retain(|found| found.storage_class() == StorageClass::OUTPUT);
        let [output] = outputs[..] else { panic!("{} outputs are {output}", outputs.len()) };
        let mut function = 0;
        let mut values = Vec::new();
        for (last, inst) in self.code.iter().zip(&self.code[1..]) {
            if inst.is(Op::Function) {
                function = inst.operands[1];
            }
            if inst.is(op) && (op != Op::Return || function == self.entry(entry).function_id()) {
                assert!(last.is(Op::Store), "{last:?} comes before Op{op:?}");
                let wanted = (output.id(), Vec::from_iter(output.member()));
                assert_eq!(self.target(last.operands[0]), wanted);
                values.push(last.operands[1]);
            }
        }
        values
    }
}

/// Asserts that the pass hands back the very words that it was given.
#[track_caller]
pub(crate) fn assert_untouched(words: &[u32], entry: usize, pass: Pass) {
    let output = rewrite(words, entry, &[pass]).unwrap();
    assert_eq!(output.changes(), [], "{pass}");
    assert!(std::ptr::eq(output.words(), words), "{pass} made a copy");
}
