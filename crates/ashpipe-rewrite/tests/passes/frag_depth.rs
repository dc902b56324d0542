//! `Pass::ClampFragDepth`.

use ashpipe_reflect::{BuiltIn, Module, spec};
use ashpipe_rewrite::{Pass, depth_bounds_offset, freeze, rewrite};
use rspirv::spirv::{GlslStd450Op, Op};
use testkit::assert_error;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::{CLAMP, shader};

tests![
    a_shader_without_push_constants_gets_a_block,
    the_bounds_join_the_shaders_own_block,
    the_bounds_may_come_before_the_other_members,
    an_unused_block_gives_way,
    a_block_that_is_used_whole_keeps_its_old_type_elsewhere,
    shared_push_constants_are_copied,
    the_free_offset_is_past_a_structs_padding,
    the_free_offset_suits_both_the_values_and_the_defaults,
    an_offset_that_is_taken_or_misaligned_is_declined,
    a_shader_that_writes_no_depth_is_left_alone,
];

fn at(offset: u32) -> Pass {
    Pass::ClampFragDepth { offset }
}

fn members(outcome: &Outcome, entry: usize) -> Vec<(&str, u64)> {
    let members = outcome.entry(entry).push_constants().unwrap().members();
    members.map(|member| (member.name().unwrap_or(""), member.offset())).collect()
}

/// For each return, the offsets of the two push constants that the depth was just clamped between.
fn bounds_at_returns(outcome: &Outcome, entry: usize) -> Vec<[u64; 2]> {
    let block = outcome.entry(entry).push_constants().unwrap();
    let call = |op: GlslStd450Op, value| {
        let operands = outcome.operands(Op::ExtInst, value);
        assert_eq!(operands[1], op as u32);
        &operands[2..]
    };
    let loaded_from = |value| outcome.target(outcome.operands(Op::Load, value)[0]);
    let offset = |value| {
        let (variable, path) = loaded_from(value);
        assert_eq!(variable, block.id());
        block.members().nth(path[0] as usize).unwrap().offset()
    };
    let bounds = |stored| {
        let [depth, min, max] = call(GlslStd450Op::NClamp, stored).try_into().unwrap();
        assert_eq!(loaded_from(depth).0, outcome.built_ins(entry, BuiltIn::FRAG_DEPTH)[0].id());
        let ends: [u32; 2] = call(GlslStd450Op::FMin, min).try_into().unwrap();
        assert_eq!(call(GlslStd450Op::FMax, max), ends);
        ends.map(offset)
    };
    outcome.stored_before(Op::Return, entry, BuiltIn::FRAG_DEPTH).into_iter().map(bounds).collect()
}

fn a_shader_without_push_constants_gets_a_block() {
    let outcome = Outcome::of("depth.frag", 0, at(24));
    assert_eq!(
        outcome.changes,
        ["clamped FragDepth between the push constants at offsets 24 and 28"]
    );
    assert_eq!(members(&outcome, 0), [("frag_depth_min", 24), ("frag_depth_max", 28)]);
    assert_eq!(bounds_at_returns(&outcome, 0), [[24, 28], [24, 28]]);
}

fn the_bounds_join_the_shaders_own_block() {
    let outcome = Outcome::of("depth_pushed.frag", 0, at(64));
    assert_eq!(
        members(&outcome, 0),
        [("bias", 16), ("plane", 32), ("frag_depth_min", 64), ("frag_depth_max", 68)]
    );
    assert_eq!(outcome.entry(0).push_constants().unwrap().name(), Some("push"));
    assert_eq!(bounds_at_returns(&outcome, 0), [[64, 68]]);
}

fn the_bounds_may_come_before_the_other_members() {
    assert_eq!(bounds_at_returns(&Outcome::of("depth_pushed.frag", 0, at(8)), 0), [[8, 12]]);
}

fn an_unused_block_gives_way() {
    let outcome = Outcome::of("unused.frag", 0, at(0));
    assert!(outcome.changes[0].starts_with("dropped `spare_push`"));
    assert_eq!(members(&outcome, 0), [("frag_depth_min", 0), ("frag_depth_max", 4)]);
}

fn a_block_that_is_used_whole_keeps_its_old_type_elsewhere() {
    let outcome = Outcome::of("whole_block.spvasm", 0, at(8));
    assert_eq!(members(&outcome, 0)[..2], [("low", 0), ("high", 4)]);
    assert_eq!(bounds_at_returns(&outcome, 0), [[8, 12]]);
    let buffers = outcome.entry(0).bindings().map(|buffer| buffer.block().unwrap().size());
    assert_eq!(buffers.collect::<Vec<_>>(), [8, 8]);
}

fn shared_push_constants_are_copied() {
    let outcome = Outcome::of("shared_fragments.spvasm", 2, at(4));
    assert_eq!(
        outcome.changes[0],
        "copied 2 functions and 1 variable shared with other entry points"
    );
    assert_eq!([0, 1, 2].map(|entry| members(&outcome, entry).len()), [1, 1, 3]);
    assert_eq!(bounds_at_returns(&outcome, 2), [[4, 8]]);
}

fn the_free_offset_is_past_a_structs_padding() {
    let free = |name| {
        depth_bounds_offset(Module::from_words(&shader(name)).unwrap().entry_point(0).unwrap())
    };
    assert_eq!(["depth.frag", "unused.frag", "depth_pushed.frag"].map(free), [0, 0, 64]);
}

fn the_free_offset_suits_both_the_values_and_the_defaults() {
    let words = shader("depth_sized.frag");
    for (count, free) in [(1, 16), (6, 24)] {
        let values = spec! { "COUNT" => count };
        let module = Module::from_words(&words).unwrap().specialize(&values).unwrap();
        assert_eq!(depth_bounds_offset(module.entry_point(0).unwrap()), free);
        let clamped = rewrite(&words, 0, &[at(free as u32)]).unwrap();
        let outcome = Outcome::new(&freeze(clamped.words(), &values).unwrap());
        assert_eq!(bounds_at_returns(&outcome, 0), [[free, free + 4]]);
    }
}

fn an_offset_that_is_taken_or_misaligned_is_declined() {
    let words = shader("depth_pushed.frag");
    let clamp = |offset| rewrite(&words, 0, &[at(offset)]);
    assert_error(clamp(12), &["declined to clamp FragDepth", "`main`", "`bias`", "16..20"]);
    assert_error(clamp(56), &["offset 56", "`plane`", "32..64"]);
    assert_error(clamp(66), &["offset 66 is not a multiple of 4"]);
    assert_error(clamp(u32::MAX - 3), &["room for two floats"]);
}

fn a_shader_that_writes_no_depth_is_left_alone() {
    assert_untouched(&shader("array_masks.frag"), 0, CLAMP);
}
