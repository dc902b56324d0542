//! What each pass does to the shaders of `shaders/tests/rewrite`, checked by `spirv-val` and by
//! reflecting the result.

/// Lists a module's tests for `main`.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub(crate) const TESTS: &[(&str, fn())] =
            &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}

mod copied_names;
mod flat;
mod frag_depth;
mod freeze;
mod guarantees;
mod isolate;
mod outcome;
mod point_size;
mod prune;
mod remarks;
mod sample_mask;
mod source_language;
#[path = "../support/mod.rs"]
mod support;
mod texels;
mod workgroup_size;

fn main() -> std::process::ExitCode {
    let missing = testkit::missing_program("spirv-val");
    let tests = [
        copied_names::TESTS,
        flat::TESTS,
        frag_depth::TESTS,
        freeze::TESTS,
        guarantees::TESTS,
        isolate::TESTS,
        point_size::TESTS,
        prune::TESTS,
        remarks::TESTS,
        sample_mask::TESTS,
        source_language::TESTS,
        texels::TESTS,
        workgroup_size::TESTS,
    ];
    let trial = |(name, test)| testkit::trial(name, missing.clone(), test);
    testkit::run(tests.concat().into_iter().map(trial).collect(), None)
}
