//! `Pass::PruneInterface`.

use ashpipe_reflect::Module;
use ashpipe_rewrite::{Pass::PruneInterface, rewrite};
use rspirv::spirv::Op;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::{Instruction, edited, in_version, shader};

tests![
    unused_resources_go_and_all_else_stays,
    only_the_chosen_entry_point_is_pruned,
    versions_that_list_no_resources_are_left_alone,
    a_resource_that_an_unknown_instruction_may_use_stays,
];

fn unused_resources_go_and_all_else_stays() {
    let mut outcome = Outcome::of("unused.frag", 0, PruneInterface);
    outcome.changes.sort();
    assert_eq!(
        outcome.changes,
        ["Nameless", "spare_image", "spare_push"].map(|name| format!(
            "dropped `{name}`, which is never used, from the entry point's list"
        ))
    );
    let entry = outcome.entry(0);
    assert_eq!(entry.listed_unused().count(), 0);
    assert_eq!(Vec::from_iter(entry.bindings().map(|used| used.name())), [Some("used")]);
    assert_eq!(Vec::from_iter(entry.inputs().map(|input| input.name())), [Some("spare_input")]);
    assert_eq!(outcome.module.resources().count(), 3);
}

fn only_the_chosen_entry_point_is_pruned() {
    let outcome = Outcome::of("shared_fragments.spvasm", 1, PruneInterface);
    assert_eq!([0, 1, 2].map(|entry| outcome.entry(entry).listed_unused().count()), [1, 0, 1]);
}

fn versions_that_list_no_resources_are_left_alone() {
    for minor in 0..4 {
        assert_untouched(&in_version(&shader("unused.frag"), minor), 0, PruneInterface);
    }
}

fn a_resource_that_an_unknown_instruction_may_use_stays() {
    let words = shader("unused.frag");
    let image = Module::from_words(&words).unwrap().resource("spare_image").unwrap().id();
    let words = edited(&words, |list| {
        let exit = list.iter().position(|inst| inst.is(Op::Return)).unwrap();
        list.insert(exit, Instruction { opcode: 0xfff0, operands: vec![image] });
    });
    let output = rewrite(&words, 0, &[PruneInterface]).unwrap();
    let changes: Vec<_> = output.changes().iter().map(ToString::to_string).collect();
    assert_eq!(changes.len(), 2);
    assert!(!changes.concat().contains("spare_image"));
}
