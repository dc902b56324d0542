//! Any values for the constants of any module are refused with a message, or taken exactly.

#![no_main]

#[path = "../../ashpipe-reflect/tests/reflect/exercise.rs"]
mod exercise;

use ashpipe_reflect::{Module, Scalar, SpecValue, Specialization};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = Module::from_bytes(bytes) else { return };
    // The values come from the header's generator and schema words, which reflection ignores, so
    // that every plain module is a seed.
    let header_word = |word: usize| bytes[word * 4..][..4].iter().map(|&byte| byte as i8);
    let choices = header_word(2).chain(header_word(4)).cycle();
    let wanted: Vec<_> = module
        .spec_constants()
        .zip(choices)
        .map(|(constant, choice)| (constant.id(), interesting(constant.default(), choice)))
        .collect();
    let values: Specialization =
        wanted.iter().map(|(id, value)| (*id, SpecValue::Text(value.to_string().into()))).collect();
    match module.specialize(&values) {
        Ok(specialized) => {
            for (constant, (_, value)) in specialized.spec_constants().zip(wanted) {
                assert_eq!(constant.value().to_string(), value.to_string());
            }
            exercise::exercise(&specialized);
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});

/// A small number, or one next to the lowest or highest of its type.
fn interesting(like: Scalar, choice: i8) -> Scalar {
    let top_bit = u64::from(choice & 1 != 0) << (like.ty().bits() - 1);
    Scalar::from_bits(like.ty(), (i64::from(choice >> 1) as u64) ^ top_bit)
}
