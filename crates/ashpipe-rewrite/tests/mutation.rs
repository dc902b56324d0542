//! Damaged modules give an error or a module, and never a panic.

mod support;

use ashpipe_reflect::binary::HEADER_WORDS;
use ashpipe_reflect::{Module, Specialization};
use ashpipe_rewrite::{
    Pass, RewriteError, Rewritten, depth_bounds_offset, freeze, isolate, rewrite,
};
use fastrand::Rng;
use support::{PASSES, edited, shader};

/// Set this to a number of seeds for each shader to search further than the default.
const SEEDS: &str = "ASHPIPE_MUTATION_SEEDS";

/// The passes that change a module which needs no repair.
const ON_REQUEST: [Pass; 4] = [
    Pass::DropNonSemantic,
    Pass::DropForwardReferences,
    Pass::DropReflection,
    Pass::WorkgroupSize([3, 2, 1]),
];

/// Mostly keeps the instructions' framing, or few mutants would get past the parser.
fn mutate(words: &[u32], rng: &mut Rng) -> Vec<u32> {
    let bound = words[3];
    let mut words = edited(words, |list| {
        for _ in 0..rng.usize(1..4) {
            let [at, other] = [(); 2].map(|()| rng.usize(..list.len()));
            let word = match rng.u8(..4) {
                0 => rng.choice([0, 1, 32, 64, 0xffff, 1 << 31, u32::MAX - 3, u32::MAX]).unwrap(),
                _ => rng.u32(..=bound),
            };
            let position = rng.choice(0..list[at].operands.len());
            match (rng.u8(..12), position) {
                (0, _) => _ = list.remove(at),
                (1, _) => list.swap(at, other),
                (2, _) => list.insert(other, list[at].clone()),
                (3, _) => list[at].opcode = list[other].opcode,
                (4, _) => list[at].opcode = rng.u16(..),
                (5, Some(position)) => list[at].operands.truncate(position),
                (6, _) | (_, None) => list[at].operands.push(word),
                (_, Some(position)) => list[at].operands[position] = word,
            }
        }
    });
    let at = rng.usize(..words.len());
    match rng.u8(..20) {
        0 => words.truncate(at),
        1 => words[at] ^= 1 << rng.u8(..32),
        2 => words[at % HEADER_WORDS] = rng.u32(..) >> rng.u8(..32),
        _ => {}
    }
    words
}

fn every_rewrite(words: &[u32], entry: usize) -> Vec<Result<Rewritten<'_>, RewriteError>> {
    let mut outcomes = vec![freeze(words, &Specialization::new()), rewrite(words, entry, &PASSES)];
    outcomes.push(isolate(words, &[entry]));
    if let Ok(module) = Module::from_words(words) {
        let offset = module.entry_point(entry).map_or(0, depth_bounds_offset) as u32;
        outcomes.push(rewrite(words, entry, &[Pass::ClampFragDepth { offset }]));
        outcomes.extend(PASSES.map(|pass| rewrite(words, entry, &[pass])));
        outcomes.extend(ON_REQUEST.map(|pass| rewrite(words, entry, &[pass])));
    }
    outcomes
}

fn survive_mutation(names: &[&str]) {
    let seeds = std::env::var(SEEDS).map_or(300, |seeds| seeds.parse().expect(SEEDS));
    for name in names {
        let original = shader(name);
        let entry_points = Module::from_words(&original).unwrap().entry_points().len();
        let mut changed = 0;
        let mut refused = 0;
        for seed in 0..seeds {
            let mut rng = Rng::with_seed(seed);
            let mutant = mutate(&original, &mut rng);
            let entry = rng.usize(..entry_points);
            let outcomes = std::panic::catch_unwind(|| every_rewrite(&mutant, entry));
            for outcome in outcomes.unwrap_or_else(|_| panic!("{name} panics with seed {seed}")) {
                match outcome {
                    Ok(output) if output.changes().is_empty() => assert_eq!(output.words(), mutant),
                    Ok(_) => changed += 1,
                    Err(_) => refused += 1,
                }
            }
        }
        assert!(changed > 0 && refused > 0, "{name}: {changed} changed and {refused} refused");
    }
}

#[test]
fn shaders_that_draw_points() {
    survive_mutation(&[
        "points.vert",
        "points.geom",
        "points.mesh",
        "position_only.mesh",
        "initial_size.spvasm",
        "shared_vertices.spvasm",
    ]);
}

#[test]
fn shaders_that_write_depth() {
    survive_mutation(&[
        "depth_pushed.frag",
        "depth_debug.frag",
        "unused.frag",
        "whole_block.spvasm",
        "shared_fragments.spvasm",
    ]);
}

#[test]
fn shaders_with_illegal_inputs() {
    survive_mutation(&["flat.frag", "shared_input.spvasm", "scalar_masks.spvasm"]);
}

#[test]
fn shaders_with_constants() {
    survive_mutation(&["sizes.comp", "expressions.spvasm", "long_insert.spvasm"]);
}

#[test]
fn shaders_with_much_to_drop() {
    survive_mutation(&[
        "../pipelines/library.spvasm",
        "../pipelines/recursive.comp",
        "../pipelines/short_texel.spvasm",
        "../pipelines/fixed_size.comp",
        "../reflect/hlsl.spvasm",
    ]);
}
