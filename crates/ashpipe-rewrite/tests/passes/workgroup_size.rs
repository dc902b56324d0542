//! `Pass::WorkgroupSize`.

use ashpipe_rewrite::{Pass::WorkgroupSize, rewrite};
use testkit::assert_error;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::shader;

tests![every_form_of_size_is_replaced, other_entry_points_keep_theirs, an_empty_one_is_declined];

const SIZE: [u32; 3] = [5, 4, 3];

fn every_form_of_size_is_replaced() {
    // A literal, the built-in over constants, and `LocalSizeId`.
    for name in
        ["pipelines/add.comp", "pipelines/fixed_size.comp", "requirements/local_size_id.comp"]
    {
        let words = testkit::shader(&format!("tests/{name}"));
        let output = rewrite(&words, 0, &[WorkgroupSize(SIZE)]).unwrap();
        let outcome = Outcome::new(&output);
        assert_eq!(outcome.changes, ["set the workgroup size to 5 x 4 x 3"]);
        assert_eq!(outcome.entry(0).workgroup_size(), Some(SIZE));
        assert!(outcome.entry(0).workgroup_size_constants().is_empty());
        assert_untouched(output.words(), 0, WorkgroupSize(SIZE));
    }
    assert_untouched(&shader("points.vert"), 0, WorkgroupSize(SIZE));
}

fn other_entry_points_keep_theirs() {
    let words = testkit::shader("tests/pipelines/library.spvasm");
    let outcome = Outcome::new(&rewrite(&words, 3, &[WorkgroupSize(SIZE)]).unwrap());
    assert_eq!(outcome.entry(2).workgroup_size(), Some([1; 3]));
    assert_eq!(outcome.entry(3).workgroup_size(), Some(SIZE));
}

fn an_empty_one_is_declined() {
    let words = testkit::shader("tests/pipelines/add.comp");
    assert_error(rewrite(&words, 0, &[WorkgroupSize([1, 0, 1])]), &["at least one invocation"]);
}
