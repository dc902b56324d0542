//! What holds for every pass.

use std::collections::HashSet;

use ashpipe_reflect::{Access, BuiltIn, EntryPoint, Module, Qualifiers, spec};
use ashpipe_rewrite::{Pass, freeze, rewrite};
use rspirv::spirv::Op;
use testkit::{assert_error, spirv_val};

use crate::outcome::{Outcome, assert_untouched};
use crate::support::{CLAMP, Instruction, PASSES, edited, in_version, instructions, shader};

tests![
    every_version_comes_out_valid_and_changed,
    a_second_application_changes_nothing,
    locations_and_qualifiers_come_through,
    other_entry_points_stay_as_they_were,
    instructions_that_a_pass_has_no_business_with_stay,
    unknown_instructions_stay_word_for_word,
    a_shared_function_with_an_unknown_instruction_is_declined,
    stripped_modules_are_rewritten_alike,
    the_other_byte_order_is_rewritten_alike,
    passes_run_in_order_and_keep_constants_settable,
    a_stage_that_no_pass_is_meant_for_is_not_copied,
    running_out_of_ids_is_declined,
    bad_input_is_named,
];

/// A shader, the entry point and pass that change it, and the lowest minor version that allows it.
const CASES: &[(&str, usize, Pass, u32)] = &[
    ("points.vert", 0, Pass::PointSize, 0),
    ("position_only.vert", 0, Pass::PointSize, 0),
    ("points.tese", 0, Pass::PointSize, 0),
    ("points.geom", 0, Pass::PointSize, 0),
    ("streams.geom", 0, Pass::PointSize, 0),
    ("points.mesh", 0, Pass::PointSize, 4),
    ("position_only.mesh", 0, Pass::PointSize, 4),
    ("points_nv.mesh", 0, Pass::PointSize, 3),
    ("shared_vertices.spvasm", 1, Pass::PointSize, 0),
    ("shared_vertices.spvasm", 2, Pass::PointSize, 0),
    ("depth.frag", 0, CLAMP, 0),
    ("depth_pushed.frag", 0, CLAMP, 0),
    ("depth_debug.frag", 0, CLAMP, 1),
    ("unused.frag", 0, CLAMP, 0),
    ("whole_block.spvasm", 0, CLAMP, 0),
    ("shared_fragments.spvasm", 1, CLAMP, 0),
    ("flat.frag", 0, Pass::Flat, 0),
    ("shared_input.spvasm", 1, Pass::Flat, 0),
    ("scalar_masks.spvasm", 0, Pass::SampleMask, 0),
    ("unused.frag", 0, Pass::PruneInterface, 4),
    ("depth_debug.frag", 0, Pass::PruneInterface, 4),
    ("shared_fragments.spvasm", 2, Pass::PruneInterface, 4),
];

/// An opcode that no version of SPIR-V has.
const UNKNOWN: u16 = 0xfff0;

struct Case {
    label: String,
    input: Vec<u32>,
    output: Vec<u32>,
    entry: usize,
    pass: Pass,
}

impl Case {
    fn run(&self, words: &[u32]) -> Vec<u32> {
        rewrite(words, self.entry, &[self.pass]).expect(&self.label).into_words().into()
    }

    fn modules(&self) -> [Module; 2] {
        [&self.input, &self.output].map(|words| Module::from_words(words).expect(&self.label))
    }

    fn has_one_entry_point(&self) -> bool {
        self.modules()[0].entry_points().len() == 1
    }
}

/// Each of [`CASES`] in each version.
fn cases() -> impl Iterator<Item = Case> {
    CASES.iter().flat_map(|&(name, entry, pass, lowest)| {
        (lowest..=6).map(move |minor| {
            let label = format!("{pass} in entry point {entry} of {name} as SPIR-V 1.{minor}");
            let input = in_version(&shader(name), minor);
            let case = Case { label, input, output: Vec::new(), entry, pass };
            Case { output: case.run(&case.input), ..case }
        })
    })
}

fn every_version_comes_out_valid_and_changed() {
    for case in cases() {
        assert_eq!(spirv_val(&case.output), Ok(()), "{}", case.label);
        let modules = case.modules();
        assert_eq!(modules[0].version(), modules[1].version());
        let [before, after] = modules.each_ref().map(|it| it.entry_point(case.entry).unwrap());
        let is_done = |entry: EntryPoint| match case.pass {
            CLAMP => entry.push_constants().is_some_and(|block| block.size() == 72),
            pass => !pass.is_needed(entry),
        };
        assert!(!is_done(before) && is_done(after), "{}", case.label);
    }
}

fn a_second_application_changes_nothing() {
    cases().for_each(|case| assert_untouched(&case.output, case.entry, case.pass));
}

/// Every input and output, apart from the `ignored` qualifiers.
fn interface(entry: EntryPoint, ignored: Qualifiers) -> Vec<String> {
    let variables = entry.inputs().chain(entry.outputs());
    let slots = variables.flat_map(|variable| variable.slots().map(move |slot| (variable, slot)));
    let positions = entry.built_ins().filter(|found| found.built_in() == BuiltIn::POSITION);
    slots
        .map(|(variable, slot)| {
            let place = (slot.location(), slot.component(), variable.index());
            format!("{variable} {} {place:?} {:?}", slot.ty(), slot.qualifiers() - ignored)
        })
        .chain(positions.map(|position| format!("{:?}", position.qualifiers())))
        .collect()
}

fn locations_and_qualifiers_come_through() {
    for case in cases() {
        let added = if case.pass == Pass::Flat { Qualifiers::FLAT } else { Qualifiers::empty() };
        let [before, after] = case.modules().map(|module| {
            let entry = module.entry_point(case.entry).unwrap();
            (entry.to_string(), entry.modes(), interface(entry, added))
        });
        assert_eq!(before, after, "{}", case.label);
    }
}

fn other_entry_points_stay_as_they_were() {
    let describe = |entry: EntryPoint| {
        let built_ins = entry.built_ins().map(|found| (found.built_in(), found.access()));
        (
            entry.to_string(),
            entry.modes(),
            interface(entry, Qualifiers::empty()),
            built_ins.collect::<Vec<(BuiltIn, Access)>>(),
            entry.push_constants().map(|block| block.size()),
            entry.listed_unused().count(),
        )
    };
    for case in cases() {
        let [before, after] = case.modules().map(|module| {
            let others = module.entry_points().filter(|other| other.index() != case.entry);
            others.map(describe).collect::<Vec<_>>()
        });
        assert_eq!(before, after, "{}", case.label);
    }
}

fn instructions_that_a_pass_has_no_business_with_stay() {
    use Op::*;
    for case in cases().filter(Case::has_one_entry_point) {
        let replaceable: &[Op] = match case.pass {
            CLAMP => &[EntryPoint, Variable, TypeFloat, Load, CopyObject, CopyMemory],
            Pass::Flat => &[],
            _ => &[EntryPoint],
        };
        let mut rest = instructions(&case.output).into_iter();
        for inst in instructions(&case.input) {
            let is_kept = replaceable.iter().any(|&op| inst.is(op)) || rest.any(|it| it == inst);
            assert!(is_kept, "{}: lost {inst:?}", case.label);
        }
    }
}

/// Puts an unknown instruction after each instruction that has one of these opcodes.
fn with_unknown_after(words: &[u32], ops: &[Op]) -> Vec<u32> {
    edited(words, |list| {
        for at in (0..list.len()).rev() {
            if ops.iter().any(|&op| list[at].is(op)) {
                let operands = vec![0xdead_0000 | at as u32, u32::MAX];
                list.insert(at + 1, Instruction { opcode: UNKNOWN, operands });
            }
        }
    })
}

fn assert_unknown_kept(input: &[u32], run: impl Fn(&[u32]) -> Vec<u32>, after: &[Op]) {
    let split = |words: &[u32]| -> (Vec<_>, Vec<_>) {
        instructions(words).into_iter().partition(|inst| inst.opcode == UNKNOWN)
    };
    let marked = with_unknown_after(input, after);
    let (unknown, known) = split(&run(&marked));
    assert!(!unknown.is_empty());
    assert_eq!(unknown, split(&marked).0);
    assert_eq!(known, instructions(&run(input)));
}

fn unknown_instructions_stay_word_for_word() {
    let everywhere = [Op::MemoryModel, Op::Decorate, Op::TypeVoid, Op::TypePointer, Op::Label];
    for case in cases() {
        let copies_functions = !case.has_one_entry_point() && case.pass != Pass::SampleMask;
        let places = &everywhere[..everywhere.len() - usize::from(copies_functions)];
        assert_unknown_kept(&case.input, |words| case.run(words), places);
    }
    let frozen = |words: &[u32]| freeze(words, &spec! { "A" => 3 }).unwrap().into_words().into();
    assert_unknown_kept(&shader("expressions.spvasm"), frozen, &everywhere);
}

fn a_shared_function_with_an_unknown_instruction_is_declined() {
    let words = with_unknown_after(&shader("shared_vertices.spvasm"), &[Op::EmitVertex]);
    assert_error(
        rewrite(&words, 2, &[Pass::PointSize]),
        &["declined to write PointSize", "geometry entry point `once`", "`emit`", "opcode 65520"],
    );
}

fn stripped_modules_are_rewritten_alike() {
    let names = HashSet::from([Op::Name, Op::MemberName, Op::Source, Op::SourceExtension]);
    let is_name = |inst: &Instruction| inst.op().is_some_and(|op| names.contains(&op));
    let stripped = |words: &[u32]| edited(words, |list| list.retain(|inst| !is_name(inst)));
    for &(name, entry, pass, _) in CASES {
        let named = shader(name);
        let nameless = stripped(&shader(name));
        let [named, nameless] = [&named, &nameless].map(|it| rewrite(it, entry, &[pass]).unwrap());
        assert_eq!(spirv_val(nameless.words()), Ok(()), "{name}");
        assert_eq!(stripped(nameless.words()), stripped(named.words()), "{name}");
    }
}

fn the_other_byte_order_is_rewritten_alike() {
    for case in cases() {
        let swapped: Vec<_> = case.input.iter().map(|word| word.swap_bytes()).collect();
        assert_eq!(case.run(&swapped), case.output, "{}", case.label);
    }
}

fn passes_run_in_order_and_keep_constants_settable() {
    let outcome = Outcome::new(&rewrite(&shader("depth_debug.frag"), 0, &PASSES).unwrap());
    assert_eq!(
        outcome.changes,
        [
            "clamped FragDepth between the push constants at offsets 64 and 68",
            "dropped `spare`, which is never used, from the entry point's list",
        ]
    );
    let specialized = outcome.module.specialize(&spec! { "SCALE" => 0.5 }).unwrap();
    assert_eq!(specialized.spec_constants().next().unwrap().value().as_float(), Some(0.5));
}

fn a_stage_that_no_pass_is_meant_for_is_not_copied() {
    PASSES.into_iter().for_each(|pass| assert_untouched(&shader("sizes.comp"), 0, pass));
}

fn running_out_of_ids_is_declined() {
    let mut words = shader("points.vert");
    words[3] = ashpipe_reflect::limits::MAX_ID_BOUND;
    assert_error(rewrite(&words, 0, &[Pass::PointSize]), &["limit on the number of ids"]);
}

fn bad_input_is_named() {
    let words = shader("points.vert");
    assert_error(rewrite(&words, 1, &[]), &["no entry point with index 1", "has 1"]);
    assert_error(rewrite(&[0, 1, 2, 3, 4], 0, &PASSES), &["SPIR-V"]);
    assert_error(freeze(&words[..3], &spec! {}), &["header"]);
}
