//! The passes that drop what only informs tools.

use ashpipe_rewrite::{Pass, rewrite};
use rspirv::spirv::Op;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::shader;

tests![debug_information_goes, forward_references_go, reflection_goes, others_stay_as_they_are];

fn outcome(name: &str, pass: Pass) -> Outcome {
    Outcome::new(&rewrite(&testkit::shader(name), 0, &[pass]).unwrap())
}

fn debug_information_goes() {
    let outcome = Outcome::of("depth_debug.frag", 0, Pass::DropNonSemantic);
    assert_eq!(outcome.module.extensions().len(), 0);
    // `GLSL.std.450` stays.
    assert_eq!(outcome.all(Op::ExtInstImport).count(), 1);
    assert!(outcome.changes[0].starts_with("dropped SPV_KHR_non_semantic_info and "));
}

fn forward_references_go() {
    let outcome = outcome("tests/pipelines/recursive.comp", Pass::DropForwardReferences);
    assert!(outcome.module.extensions().all(|name| !name.contains("relaxed")));
    assert_eq!(outcome.all(Op::ExtInstWithForwardRefsKHR).count(), 0);
    assert!(outcome.entry(0).push_constants().is_some());
}

fn reflection_goes() {
    let outcome = outcome("tests/reflect/hlsl.spvasm", Pass::DropReflection);
    assert_eq!(
        outcome.changes,
        [
            "dropped SPV_GOOGLE_hlsl_functionality1, SPV_GOOGLE_user_type and 4 instructions for tools"
        ]
    );
    assert_eq!(outcome.entry(0).bindings().len(), 2);
    assert!(outcome.module.resource("hits").unwrap().counter().is_none());
}

fn others_stay_as_they_are() {
    assert_untouched(&shader("depth_debug.frag"), 0, Pass::DropForwardReferences);
    assert_untouched(&shader("depth_debug.frag"), 0, Pass::DropReflection);
    assert_untouched(&shader("depth.frag"), 0, Pass::DropNonSemantic);
}
