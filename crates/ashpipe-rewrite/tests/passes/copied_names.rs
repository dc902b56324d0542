//! `Pass::CopiedNames`.

use ashpipe_rewrite::Pass::CopiedNames;
use rspirv::spirv::Op;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::shader;

tests![only_copied_structs_lose_their_names, an_entry_point_that_copies_nothing_is_left_alone];

fn only_copied_structs_lose_their_names() {
    let outcome = Outcome::of("logical_copy.spvasm", 0, CopiedNames);
    assert_eq!(outcome.changes, ["dropped 6 names from structs that OpCopyLogical copies"]);
    assert_eq!((outcome.all(Op::Name).count(), outcome.all(Op::MemberName).count()), (2, 2));
    assert_eq!(outcome.entry(0).bindings().next().unwrap().resource().name(), Some("data"));
}

fn an_entry_point_that_copies_nothing_is_left_alone() {
    assert_untouched(&shader("logical_copy.spvasm"), 1, CopiedNames);
    assert_untouched(&shader("sizes.comp"), 0, CopiedNames);
}
