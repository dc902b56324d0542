//! `Pass::PadTexels`.

use ashpipe_rewrite::{Pass::PadTexels, rewrite};
use rspirv::spirv::Op;
use testkit::assert_error;

use crate::outcome::{Outcome, assert_untouched};

tests![a_short_texel_gets_four_components, a_refusal_names_the_whole_module];

fn a_short_texel_gets_four_components() {
    let words = testkit::shader("tests/pipelines/short_texel.spvasm");
    let output = rewrite(&words, 0, &[PadTexels]).unwrap();
    let outcome = Outcome::new(&output);
    assert_eq!(outcome.changes, ["padded the texels of 1 image write"]);
    let texel = outcome.all(Op::ImageWrite).next().unwrap().operands[2];
    // The vector of two, and two zeros.
    assert_eq!(outcome.operands(Op::CompositeConstruct, texel).len(), 3);
    assert_untouched(output.words(), 0, PadTexels);
}

fn a_refusal_names_the_whole_module() {
    let mut words = testkit::shader("tests/pipelines/short_texel.spvasm");
    // With this bound in the header, no id is left for the padded texel.
    words[3] = ashpipe_reflect::limits::MAX_ID_BOUND;
    assert_error(rewrite(&words, 0, &[PadTexels]), &["in the module", "exceed the limit"]);
}
