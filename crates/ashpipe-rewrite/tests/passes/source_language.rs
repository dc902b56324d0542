//! `Pass::SourceLanguage`.

use ashpipe_rewrite::{Pass::SourceLanguage, rewrite};
use rspirv::spirv::Op;

use crate::outcome::assert_untouched;
use crate::support::{edited, shader};

tests![a_new_language_becomes_unknown, an_old_language_stays];

fn written_in(language: u32) -> Vec<u32> {
    edited(&shader("points.vert"), |list| {
        list.iter_mut().find(|inst| inst.is(Op::Source)).unwrap().operands[0] = language;
    })
}

fn a_new_language_becomes_unknown() {
    for (language, name) in [(8, "HERO_C"), (11, "Slang"), (4000, "4000")] {
        let words = written_in(language);
        let output = rewrite(&words, 0, &[SourceLanguage]).unwrap();
        assert_eq!(output.words(), written_in(0));
        assert_eq!(
            Vec::from_iter(output.changes().iter().map(ToString::to_string)),
            [format!("hid the source language {name}, which older tools refuse")]
        );
        testkit::spirv_val(output.words()).unwrap();
    }
}

fn an_old_language_stays() {
    (0..8).for_each(|language| assert_untouched(&written_in(language), 0, SourceLanguage));
}
