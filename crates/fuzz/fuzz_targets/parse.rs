//! Any bytes are refused with a message, or described in full.

#![no_main]

#[path = "../../ashpipe-reflect/tests/reflect/exercise.rs"]
mod exercise;

use ashpipe_reflect::Module;
use ashpipe_reflect::codegen::Structs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match Module::from_bytes(bytes) {
    Ok(module) => {
        exercise::exercise(&module);
        let mut structs = Structs::new();
        match structs.add("fuzzed", &module) {
            Ok(()) => assert!(structs.to_string().contains("pub mod fuzzed")),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
    Err(error) => {
        assert!(error.word_offset().is_none_or(|word| word <= bytes.len() / 4), "{error}");
    }
});
