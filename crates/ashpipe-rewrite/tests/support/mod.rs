//! Loading the test shaders, and taking them apart and together again.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::collections::HashSet;

use ashpipe_reflect::binary::{self, HEADER_WORDS};
use ashpipe_rewrite::Pass;
use rspirv::spirv::{Decoration, Op, StorageClass};

/// An offset that every test shader leaves free.
pub(crate) const CLAMP: Pass = Pass::ClampFragDepth { offset: 64 };

pub(crate) const PASSES: [Pass; 9] = [
    Pass::PointSize,
    CLAMP,
    Pass::Flat,
    Pass::SampleMask,
    Pass::PruneInterface,
    Pass::SourceLanguage,
    Pass::CopiedNames,
    Pass::Invocations,
    Pass::PadTexels,
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub(crate) opcode: u16,
    pub(crate) operands: Vec<u32>,
}

impl Instruction {
    pub(crate) fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode.into())
    }

    pub(crate) fn is(&self, op: Op) -> bool {
        self.op() == Some(op)
    }
}

pub(crate) fn instructions(words: &[u32]) -> Vec<Instruction> {
    let all = binary::instructions(words).map(Result::unwrap);
    all.map(|inst| Instruction { opcode: inst.opcode(), operands: inst.operands().into() })
        .collect()
}

/// `words` after `change` has been made to its instructions.
pub(crate) fn edited(words: &[u32], change: impl FnOnce(&mut Vec<Instruction>)) -> Vec<u32> {
    let mut list = instructions(words);
    let mut words = words[..HEADER_WORDS].to_vec();
    change(&mut list);
    for Instruction { opcode, operands } in list {
        words.push((operands.len() as u32 + 1) << 16 | u32::from(opcode));
        words.extend(operands);
    }
    words
}

/// A shader of `shaders/tests/rewrite`, as it was compiled.
pub(crate) fn compiled(name: &str) -> Vec<u32> {
    testkit::shader(&format!("tests/rewrite/{name}"))
}

/// A test shader. GLSL has no way to leave `Flat` out, so `flat.frag` loses it here.
pub(crate) fn shader(name: &str) -> Vec<u32> {
    let is_flat = |inst: &Instruction| {
        (inst.is(Op::Decorate) && inst.operands[1] == Decoration::Flat as u32)
            || (inst.is(Op::MemberDecorate) && inst.operands[2] == Decoration::Flat as u32)
    };
    match name {
        "flat.frag" => edited(&compiled(name), |list| list.retain(|inst| !is_flat(inst))),
        _ => compiled(name),
    }
}

/// The module as SPIR-V 1.`minor`. Before 1.4 an entry point lists only inputs and outputs.
pub(crate) fn in_version(words: &[u32], minor: u32) -> Vec<u32> {
    let mut words = edited(words, |list| {
        let listable = [StorageClass::Input as u32, StorageClass::Output as u32];
        let variables = list.iter().filter(|inst| inst.is(Op::Variable));
        let unlisted: HashSet<_> = variables
            .filter(|variable| minor < 4 && !listable.contains(&variable.operands[2]))
            .map(|variable| variable.operands[1])
            .collect();
        for entry in list.iter_mut().filter(|inst| inst.is(Op::EntryPoint)) {
            let name_end = entry.operands[2..].iter().position(|word| word >> 24 == 0).unwrap();
            let listed = entry.operands.split_off(name_end + 3);
            entry.operands.extend(listed.iter().filter(|id| !unlisted.contains(id)));
        }
    });
    words[1] = 1 << 16 | minor << 8;
    words
}
