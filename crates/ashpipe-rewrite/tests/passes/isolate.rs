//! `isolate`.

use ashpipe_reflect::{Module, Stage, spec};
use ashpipe_rewrite::isolate;
use rspirv::spirv::Op;
use testkit::assert_error;

use crate::outcome::Outcome;
use crate::support::{Instruction, edited, shader};

tests![
    what_only_the_others_need_goes,
    what_a_dropped_capability_implied_is_declared,
    a_shared_block_keeps_its_capability,
    a_stages_capability_goes_where_another_will_do,
    a_ray_query_needs_no_ray_tracing,
    shared_functions_stay,
    an_unknown_instruction_keeps_every_capability,
    keeping_all_or_none_changes_nothing,
];

const VOTE: usize = 1;
const WIDE: usize = 2;
const PLAIN: usize = 3;

fn library() -> Vec<u32> {
    testkit::shader("tests/pipelines/library.spvasm")
}

fn capabilities(module: &Module) -> Vec<String> {
    module.capabilities().iter().map(ToString::to_string).collect()
}

fn what_only_the_others_need_goes() {
    let outcome = Outcome::new(&isolate(&library(), &[PLAIN, WIDE]).unwrap());
    let module = &outcome.module;
    assert!(module.entry_points().map(|entry| entry.name()).eq(["wide", "plain"]));
    assert_eq!(
        outcome.changes,
        [
            "dropped 3 other entry points",
            "dropped the Geometry capability",
            "dropped the GroupNonUniformVote capability",
        ]
    );
    assert_eq!(outcome.all(Op::Function).count(), 2);

    let plain = Outcome::new(&isolate(&library(), &[PLAIN]).unwrap()).module;
    assert!(!capabilities(&plain).contains(&"Float64".to_owned()));
    assert!(plain.resources().map(|resource| resource.name()).eq([Some("result")]));
    assert!(plain.spec_constants().map(|constant| constant.name()).eq([Some("VALUE")]));
    plain.specialize(&spec! { "VALUE" => 7 }).unwrap();
}

fn what_a_dropped_capability_implied_is_declared() {
    let outcome = Outcome::new(&isolate(&library(), &[VOTE]).unwrap());
    assert_eq!(capabilities(&outcome.module), ["GroupNonUniformVote", "Shader"]);
    let outcome = Outcome::new(&isolate(&library(), &[PLAIN]).unwrap());
    assert_eq!(capabilities(&outcome.module), ["Shader"]);
}

fn a_shared_block_keeps_its_capability() {
    let words = shader("shared_block.spvasm");
    let block = Outcome::new(&isolate(&words, &[0]).unwrap());
    assert_eq!(capabilities(&block.module), ["Shader", "WorkgroupMemoryExplicitLayoutKHR"]);
    let bytes = Outcome::new(&isolate(&words, &[1]).unwrap());
    assert_eq!(capabilities(&bytes.module), ["Shader", "Int8"]);
}

fn a_stages_capability_goes_where_another_will_do() {
    let words = testkit::shader("tests/pipelines/link/stages.spvasm");
    for entry in Module::from_words(&words).unwrap().entry_points() {
        let alone = Outcome::new(&isolate(&words, &[entry.index()]).unwrap()).module;
        let has = |name: &str| capabilities(&alone).contains(&name.to_owned());
        match entry.stage() {
            Stage::Geometry => {
                assert!(!has("MeshShadingEXT"), "{entry}");
                assert_eq!(alone.extensions().count(), 0);
            }
            Stage::Mesh => assert!(!has("Geometry"), "{entry}"),
            _ => {}
        }
    }
}

fn a_ray_query_needs_no_ray_tracing() {
    let words = shader("query_and_rays.spvasm");
    let query = Outcome::new(&isolate(&words, &[0]).unwrap()).module;
    assert_eq!(capabilities(&query), ["RayQueryKHR"]);
    assert!(query.extensions().eq(["SPV_KHR_ray_query"]));
    let rays = Outcome::new(&isolate(&words, &[1]).unwrap()).module;
    assert_eq!(capabilities(&rays), ["RayTracingKHR"]);
    assert!(rays.extensions().eq(["SPV_KHR_ray_tracing"]));
}

fn shared_functions_stay() {
    for name in ["shared_vertices.spvasm", "shared_fragments.spvasm"] {
        let words = shader(name);
        let module = Module::from_words(&words).unwrap();
        for entry in module.entry_points() {
            let outcome = Outcome::new(&isolate(&words, &[entry.index()]).unwrap());
            assert_eq!(outcome.module.entry_points().len(), 1);
            let alone = outcome.entry(0);
            assert_eq!(alone.to_string(), entry.to_string());
            assert_eq!(alone.modes(), entry.modes());
            assert_eq!(alone.bindings().len(), entry.bindings().len());
        }
    }
}

fn an_unknown_instruction_keeps_every_capability() {
    let words = edited(&library(), |list| {
        let first_function = list.iter().position(|inst| inst.is(Op::Function)).unwrap();
        list.insert(first_function, Instruction { opcode: 0xfff0, operands: Vec::new() });
    });
    let isolated = Module::from_words(isolate(&words, &[PLAIN]).unwrap().words()).unwrap();
    assert_eq!(capabilities(&isolated), ["Geometry", "Float64", "GroupNonUniformVote"]);
}

fn keeping_all_or_none_changes_nothing() {
    let words = library();
    assert_eq!(isolate(&words, &[4, 3, 2, 1, 0, 0]).unwrap().words(), words);
    assert_error(isolate(&words, &[]), &["drop entry points", "at least one"]);
    assert_error(isolate(&words, &[5]), &["index 5", "has 5"]);
}
