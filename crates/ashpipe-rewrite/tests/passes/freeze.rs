//! `freeze`.

use ashpipe_reflect::{Constant, ConstantValue, Count, Specialization, spec};
use ashpipe_rewrite::freeze;
use rspirv::spirv::{Decoration, Op};
use testkit::assert_error;

use crate::outcome::Outcome;
use crate::support::{in_version, shader};

tests![
    scalars_take_their_values_in_every_version,
    vectors_are_folded_lane_by_lane,
    nested_inserts_add_the_composites_between,
    constants_that_are_not_set_keep_their_own_defaults,
    an_undefined_result_becomes_zero,
    a_guard_against_an_undefined_result_holds,
    narrow_and_wide_literals_are_encoded_as_the_specification_says,
    sizes_follow_the_values,
    debug_information_stays_valid,
    a_frozen_module_is_not_copied_again,
    bad_values_are_named,
    an_insert_into_a_huge_array_is_declined,
];

/// Freezes `words`, and checks that nothing of specialization is left.
#[track_caller]
fn frozen(words: &[u32], values: &Specialization) -> Outcome {
    let outcome = Outcome::new(&freeze(words, values).unwrap());
    for inst in &outcome.code {
        assert!(!format!("{:?}", inst.op().unwrap()).starts_with("Spec"), "{inst:?}");
        assert!(!inst.is(Op::Decorate) || inst.operands[1] != Decoration::SpecId as u32);
    }
    outcome
}

fn id(outcome: &Outcome, name: &str) -> u32 {
    let is_named = |words: &[u32]| {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        bytes.take_while(|&byte| byte != 0).eq(name.bytes())
    };
    outcome.all(Op::Name).find(|inst| is_named(&inst.operands[1..])).expect(name).operands[0]
}

fn value(outcome: &Outcome, name: &str) -> String {
    fn spell(constant: Constant) -> String {
        if let ConstantValue::Scalar(scalar) = constant.value() {
            return scalar.to_string();
        }
        let parts = (0..).map_while(|index| constant.part(index)).map(spell);
        format!("[{}]", parts.collect::<Vec<_>>().join(", "))
    }
    let id = Some(id(outcome, name));
    spell(outcome.module.constants().find(|constant| constant.id() == id).expect(name))
}

fn scalars_take_their_values_in_every_version() {
    let values = spec! { "A" => -3, "FLAG" => true, "SHORT" => 7, "LONG" => 5, "REAL" => 0.25 };
    for minor in 0..=6 {
        let outcome = frozen(&in_version(&shader("expressions.spvasm"), minor), &values);
        let names = ["A", "twin", "FLAG", "inverse", "negated", "shifted", "narrowed", "quotient"];
        assert_eq!(
            names.map(|name| value(&outcome, name)),
            ["-3", "-3", "true", "false", "-7", "20", "0.25", "-3"]
        );
        assert_eq!(outcome.changes[0], "froze specialization constant `A` (id 0) at -3");
        assert_eq!(outcome.changes[5..], ["folded 16 constant expressions"]);
    }
}

fn vectors_are_folded_lane_by_lane() {
    let outcome = frozen(&shader("expressions.spvasm"), &spec! { "A" => 4, "FLAG" => true });
    let values = ["sum", "shuffled", "picked"].map(|name| value(&outcome, name));
    assert_eq!(values, ["[14, 12]", "[12, 4]", "[4, 12]"]);
}

fn nested_inserts_add_the_composites_between() {
    let outcome = frozen(&shader("expressions.spvasm"), &spec! { "A" => 4 });
    let values = ["nested", "again", "row"].map(|name| value(&outcome, name));
    assert_eq!(values, ["[0, [[0, 0], [4, 0]]]", "[0, [[14, 12], [4, 0]]]", "[4, 0]"]);
}

fn constants_that_are_not_set_keep_their_own_defaults() {
    let outcome = frozen(&shader("expressions.spvasm"), &spec! {});
    assert_eq!(["A", "twin", "FLAG"].map(|name| value(&outcome, name)), ["1", "9", "false"]);
}

fn an_undefined_result_becomes_zero() {
    assert_eq!(value(&frozen(&shader("expressions.spvasm"), &spec! { "A" => 0 }), "quotient"), "0");
}

fn a_guard_against_an_undefined_result_holds() {
    let outcome = frozen(&shader("expressions.spvasm"), &spec! { "A" => 0 });
    assert_eq!(value(&outcome, "guarded"), "true");
}

fn narrow_and_wide_literals_are_encoded_as_the_specification_says() {
    let values = spec! { "SHORT" => -2, "LONG" => 0x1_0000_0002_i64, "REAL" => -2.0 };
    let outcome = frozen(&shader("expressions.spvasm"), &values);
    let literal = |name| outcome.operands(Op::Constant, id(&outcome, name));
    assert_eq!(literal("SHORT"), [0xffff_fffe]);
    assert_eq!(literal("LONG"), [2, 1]);
    assert_eq!(literal("REAL"), [0, 0xc000_0000]);
}

fn sizes_follow_the_values() {
    let outcome = frozen(&shader("sizes.comp"), &spec! { 0 => 64, "IMAGES" => 3, "DIVISOR" => 2 });
    assert_eq!(outcome.entry(0).workgroup_size(), Some([64, 1, 1]));
    assert_eq!(outcome.module.resource("images").unwrap().count(), Count::Fixed(9));
}

fn debug_information_stays_valid() {
    let outcome = frozen(&shader("depth_debug.frag"), &spec! { "SCALE" => 0.5 });
    assert_eq!(value(&outcome, "SCALE"), "0.5");
}

fn a_frozen_module_is_not_copied_again() {
    for name in ["expressions.spvasm", "sizes.comp", "points.vert"] {
        let words = shader(name);
        let once = freeze(&words, &spec! {}).unwrap();
        let twice = freeze(once.words(), &spec! {}).unwrap();
        assert_eq!(twice.changes(), []);
        assert!(std::ptr::eq(once.words(), twice.words()));
    }
}

fn bad_values_are_named() {
    let words = shader("sizes.comp");
    assert_error(freeze(&words, &spec! { "IMAGSE" => 1 }), &["`IMAGSE`", "`IMAGES`"]);
    assert_error(freeze(&words, &spec! { "IMAGES" => 1.5 }), &["`IMAGES`", "1.5"]);
    assert_error(freeze(&words, &spec! { "IMAGES" => 0 }), &["`images`", "`IMAGES` = 0"]);
    assert_error(freeze(&words, &spec! { "DIVISOR" => 0 }), &["`images`", "`DIVISOR` = 0"]);
    assert_error(freeze(&words, &spec! { "WEIGHTS" => 3 }), &["`weights`", "`bias`"]);
}

fn an_insert_into_a_huge_array_is_declined() {
    let words = shader("long_insert.spvasm");
    assert_eq!(value(&frozen(&words, &spec! { "LENGTH" => 3 }), "filled"), "[0, 3, 0]");
    for length in [65_533, i32::MAX] {
        assert_error(freeze(&words, &spec! { "LENGTH" => length }), &["length of an instruction"]);
    }
}
