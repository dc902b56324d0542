//! `Pass::Flat`.

use ashpipe_reflect::{BuiltIn, Qualifiers};
use ashpipe_rewrite::{Pass, rewrite};
use testkit::assert_error;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::{compiled, shader};

tests![
    integers_and_doubles_become_flat_and_floats_do_not,
    built_ins_become_flat,
    inputs_that_are_flat_already_are_left_alone,
    an_input_shared_with_a_vertex_shader_is_copied,
    a_struct_shared_with_an_output_is_declined,
    a_location_shared_with_a_float_is_declined,
];

fn integers_and_doubles_become_flat_and_floats_do_not() {
    let outcome = Outcome::of("flat.frag", 0, Pass::Flat);
    let slots = outcome.entry(0).inputs().flat_map(|input| input.slots());
    let (flat, interpolated): (Vec<_>, Vec<_>) =
        slots.partition(|slot| slot.qualifiers().contains(Qualifiers::FLAT));
    let [flat, interpolated] =
        [flat, interpolated].map(|slots| Vec::from_iter(slots.iter().map(|slot| slot.location())));
    assert_eq!(flat, [0, 0, 1, 3, 4, 7]);
    assert_eq!(interpolated, [5, 6]);
    for input in ["`index`", "member `layer`"] {
        assert!(outcome.changes.contains(&format!("made fragment input {input} Flat")));
    }
}

fn built_ins_become_flat() {
    let outcome = Outcome::of("flat.frag", 0, Pass::Flat);
    assert_eq!(outcome.built_ins(0, BuiltIn::PRIMITIVE_ID)[0].qualifiers(), Qualifiers::FLAT);
    assert!(outcome.changes.contains(&"made fragment input `gl_SampleID` Flat".to_owned()));
}

fn inputs_that_are_flat_already_are_left_alone() {
    assert_untouched(&compiled("flat.frag"), 0, Pass::Flat);
}

fn an_input_shared_with_a_vertex_shader_is_copied() {
    assert_untouched(&shader("shared_input.spvasm"), 0, Pass::Flat);
    let outcome = Outcome::of("shared_input.spvasm", 1, Pass::Flat);
    let inputs = [0, 1].map(|entry| outcome.entry(entry).inputs().next().unwrap());
    assert_eq!(
        inputs.map(|input| (input.location(), input.qualifiers())),
        [(3, Qualifiers::empty()), (3, Qualifiers::FLAT)]
    );
}

fn a_struct_shared_with_an_output_is_declined() {
    assert_error(
        rewrite(&shader("flat_conflicts.spvasm"), 0, &[Pass::Flat]),
        &["declined to add Flat", "struct `Record`", "fragment output"],
    );
}

fn a_location_shared_with_a_float_is_declined() {
    assert_error(
        rewrite(&shader("flat_conflicts.spvasm"), 1, &[Pass::Flat]),
        &["`index` shares location 2", "`weight`"],
    );
}
