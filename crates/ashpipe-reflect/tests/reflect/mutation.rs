//! Damaged modules are refused with an offset, or described consistently. Nothing panics.

use ashpipe_reflect::{Module, Specialization, binary};
use fastrand::Rng;

use crate::exercise::exercise;

const MUTANTS_PER_SHADER: u64 = 1500;

fn mutate(rng: &mut Rng, original: &[u32]) -> Vec<u32> {
    let spans: Vec<_> =
        binary::instructions(original).flatten().map(|inst| inst.offset()..inst.end()).collect();
    let mut parts: Vec<_> = spans.into_iter().map(|span| original[span].to_vec()).collect();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..parts.len());
        let other = rng.usize(..parts.len());
        let word = rng.usize(..parts[at].len());
        let donor = parts[other].clone();
        match rng.u8(..8) {
            0 => drop(parts.remove(at)),
            1 => parts.swap(at, other),
            2 => parts.insert(at, donor),
            3 => parts[at][0] = parts[at][0] & !0xffff | donor[0] & 0xffff,
            4 => parts[at][word] ^= 1 << rng.u32(..32),
            5 => parts[at][word] = rng.choice([0, 1, 255, 1 << 31, u32::MAX]).unwrap(),
            6 => parts[at][word] = rng.u32(..original[3]),
            _ => {
                parts[at].truncate(word + 1);
                parts[at][0] = parts[at][0] & 0xffff | (word as u32 + 1) << 16;
            }
        }
    }
    [&original[..binary::HEADER_WORDS], &parts.concat()].concat()
}

/// Whether the mutant was accepted.
fn check(rng: &mut Rng, words: &[u32]) -> bool {
    match Module::from_words(words) {
        Ok(module) => {
            exercise(&module);
            let integers = module.spec_constants().filter(|constant| constant.ty().is_integer());
            let values: Specialization = integers.map(|it| (it.id(), rng.i32(-1..70))).collect();
            module.specialize(&values).iter().for_each(exercise);
            true
        }
        Err(error) => {
            assert!(error.word_offset().is_none_or(|word| word <= words.len()), "{error}");
            false
        }
    }
}

macro_rules! mutants {
    ($($test:ident: $shader:literal,)*) => {$(
        #[test]
        fn $test() {
            let original = crate::words($shader);
            let is_accepted = |seed: &u64| {
                let mut rng = Rng::with_seed(*seed);
                let words = mutate(&mut rng, &original);
                std::panic::catch_unwind(move || check(&mut rng, &words))
                    .unwrap_or_else(|_| panic!("seed {seed}"))
            };
            let accepted = (0..MUTANTS_PER_SHADER).filter(is_accepted).count() as u64;
            let fair_share = MUTANTS_PER_SHADER / 20..MUTANTS_PER_SHADER * 19 / 20;
            assert!(fair_share.contains(&accepted), "{accepted} mutants were accepted");
        }
    )*};
}

mutants! {
    of_blocks: "blocks.comp",
    of_constants: "constants.comp",
    of_descriptors: "descriptors.frag",
    of_groups: "groups.spvasm",
    of_handles: "handles.spvasm",
    of_interfaces: "interface.frag",
    of_built_ins: "interface.tesc",
    of_operations: "operations.comp",
    of_pointers: "pointers.spvasm",
    of_samplers: "samplers.frag",
    of_untyped_pointers: "untyped.spvasm",
    of_callbacks: "callbacks.comp",
    of_copies: "copies.spvasm",
    of_graphs: "graph.spvasm",
    of_heaps: "heap.comp",
    of_hlsl: "hlsl.spvasm",
    of_long_vectors: "long_vectors.comp",
    of_matrices: "../pipelines/matrix.comp",
    of_captures: "../requirements/captures.vert",
    of_offsets: "../requirements/offsets.frag",
    of_debug_information: "../source/sky.vert",
    of_lines: "../source/wrapper.spvasm",
    of_signatures: "../source/signature.spvasm",
}
