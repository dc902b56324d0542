//! `Pass::SampleMask`.

use ashpipe_reflect::{Access, BuiltIn, Qualifiers};
use ashpipe_rewrite::{Pass, rewrite};
use rspirv::spirv::Op;
use testkit::assert_error;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::{Instruction, edited, shader};

tests![
    both_masks_become_arrays_of_one_element,
    loads_stores_and_copies_go_to_the_first_element,
    the_initializer_becomes_an_array,
    arrays_are_left_alone,
    a_use_by_an_unknown_instruction_is_declined,
];

fn arrayed() -> Outcome {
    Outcome::of("scalar_masks.spvasm", 0, Pass::SampleMask)
}

fn both_masks_become_arrays_of_one_element() {
    let outcome = arrayed();
    assert_eq!(
        outcome.changes,
        [
            "made the scalar SampleMask `coverage` an array of one element",
            "made the scalar SampleMask `mask` an array of one element",
        ]
    );
    let masks = outcome.built_ins(0, BuiltIn::SAMPLE_MASK).into_iter();
    let masks = masks.map(|mask| (mask.ty().part_count(), mask.access(), mask.qualifiers()));
    assert_eq!(
        masks.collect::<Vec<_>>(),
        [(1, Access::READ, Qualifiers::FLAT), (1, Access::WRITE, Qualifiers::empty())]
    );
}

fn loads_stores_and_copies_go_to_the_first_element() {
    let outcome = arrayed();
    let masks = outcome.built_ins(0, BuiltIn::SAMPLE_MASK);
    let [input, output] = [0, 1].map(|index| (masks[index].id(), vec![0]));
    let targets = |op, position: usize| {
        Vec::from_iter(outcome.all(op).map(|inst| outcome.target(inst.operands[position])))
    };
    assert_eq!(targets(Op::Store, 0), [output.clone(), output.clone()]);
    assert_eq!([targets(Op::Load, 2), targets(Op::CopyMemory, 1)].concat(), [input.clone(), input]);
    assert_eq!(targets(Op::CopyMemory, 0), [output]);
}

fn the_initializer_becomes_an_array() {
    let outcome = arrayed();
    let mask = outcome.built_ins(1, BuiltIn::SAMPLE_MASK)[0].id();
    let elements = outcome.operands(Op::ConstantComposite, outcome.operands(Op::Variable, mask)[1]);
    assert_eq!(outcome.operands(Op::Constant, elements[0]), [5]);
}

fn arrays_are_left_alone() {
    assert_untouched(&shader("array_masks.frag"), 0, Pass::SampleMask);
}

fn a_use_by_an_unknown_instruction_is_declined() {
    let words = edited(&shader("scalar_masks.spvasm"), |list| {
        let store = list.iter_mut().find(|inst| inst.is(Op::Store)).unwrap();
        *store = Instruction { opcode: 0xfff0, operands: store.operands.clone() };
    });
    assert_error(rewrite(&words, 0, &[Pass::SampleMask]), &["`mask`", "unknown opcode 65520"]);
}
