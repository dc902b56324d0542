//! `Pass::PointSize`.

use ashpipe_reflect::{BuiltIn, Capability};
use ashpipe_rewrite::Pass::PointSize;
use rspirv::spirv::Op;

use crate::outcome::{Outcome, assert_untouched};
use crate::support::shader;

tests![
    a_declared_member_is_written_at_every_return,
    a_missing_output_is_declared,
    a_shader_that_writes_it_in_a_helper_is_left_alone,
    an_initial_size_is_kept_unless_it_is_null,
    tessellation_gains_its_capability,
    every_emitted_vertex_gets_a_write,
    reading_the_size_of_an_input_is_no_write,
    a_mesh_fills_as_many_vertices_as_it_makes,
    a_mesh_without_the_output_gains_one_for_each_vertex,
    an_nvidia_mesh_fills_all_its_vertices,
    a_shared_function_is_copied_with_its_literals_and_decorations,
    a_shared_helper_is_copied_with_its_shared_callers,
];

fn sizes_before(outcome: &Outcome, op: Op, entry: usize) -> Vec<f32> {
    let values = outcome.stored_before(op, entry, BuiltIn::POINT_SIZE).into_iter();
    values.map(|value| f32::from_bits(outcome.operands(Op::Constant, value)[0])).collect()
}

fn a_declared_member_is_written_at_every_return() {
    let outcome = Outcome::of("points.vert", 0, PointSize);
    assert_eq!(outcome.changes, ["added a write to the PointSize output"]);
    assert_eq!(outcome.built_ins(0, BuiltIn::POINT_SIZE)[0].member(), Some(1));
    assert_eq!(sizes_before(&outcome, Op::Return, 0), [1.0, 1.0]);
}

fn a_missing_output_is_declared() {
    let outcome = Outcome::of("position_only.vert", 0, PointSize);
    assert_eq!(outcome.changes, ["added a PointSize output and a write to it"]);
    assert_eq!(sizes_before(&outcome, Op::Return, 0), [1.0]);
}

fn a_shader_that_writes_it_in_a_helper_is_left_alone() {
    assert_untouched(&shader("sized.vert"), 0, PointSize);
}

fn an_initial_size_is_kept_unless_it_is_null() {
    for (entry, size) in [4.0, 5.0, 1.0].into_iter().enumerate() {
        let outcome = Outcome::of("initial_size.spvasm", entry, PointSize);
        assert_eq!(sizes_before(&outcome, Op::Return, entry), [size]);
    }
}

fn tessellation_gains_its_capability() {
    let outcome = Outcome::of("points.tese", 0, PointSize);
    assert_eq!(outcome.changes[1], "added the TessellationPointSize capability");
    assert!(outcome.module.capabilities().contains(&Capability::TESSELLATION_POINT_SIZE));
    assert!(outcome.entry(0).writes(BuiltIn::POINT_SIZE));
}

fn every_emitted_vertex_gets_a_write() {
    let outcome = Outcome::of("points.geom", 0, PointSize);
    assert!(outcome.module.capabilities().contains(&Capability::GEOMETRY_POINT_SIZE));
    assert_eq!(sizes_before(&outcome, Op::EmitVertex, 0), [1.0, 1.0]);
}

fn reading_the_size_of_an_input_is_no_write() {
    let outcome = Outcome::of("streams.geom", 0, PointSize);
    assert_eq!(outcome.changes, ["added a write to the PointSize output"]);
    assert_eq!(sizes_before(&outcome, Op::EmitStreamVertex, 0), [1.0]);
}

/// How many vertices the one call in a mesh shader asks to have filled.
fn filled_vertices(outcome: &Outcome) -> u32 {
    assert!(outcome.entry(0).writes(BuiltIn::POINT_SIZE));
    let calls: Vec<_> = outcome.all(Op::FunctionCall).collect();
    assert_eq!(calls.len(), 1);
    outcome.operands(Op::Constant, calls[0].operands[3])[0]
}

fn a_mesh_fills_as_many_vertices_as_it_makes() {
    assert_eq!(filled_vertices(&Outcome::of("points.mesh", 0, PointSize)), 2);
}

fn a_mesh_without_the_output_gains_one_for_each_vertex() {
    let outcome = Outcome::of("position_only.mesh", 0, PointSize);
    assert_eq!(outcome.built_ins(0, BuiltIn::POINT_SIZE)[0].ty().part_count(), 8);
    assert_eq!(filled_vertices(&outcome), 1);
}

fn an_nvidia_mesh_fills_all_its_vertices() {
    assert_eq!(filled_vertices(&Outcome::of("points_nv.mesh", 0, PointSize)), 8);
}

fn a_shared_function_is_copied_with_its_literals_and_decorations() {
    let outcome = Outcome::of("shared_vertices.spvasm", 1, PointSize);
    assert_eq!(
        outcome.changes[0],
        "copied 1 function and 0 variables shared with other entry points"
    );
    assert_eq!(sizes_before(&outcome, Op::Return, 1), [1.0]);

    let original = outcome.entry(0).function_id();
    let cases: Vec<_> = outcome.all(Op::Switch).map(|switch| switch.operands[2]).collect();
    assert_eq!(cases, [original, original]);
    let is_decorated = |id| outcome.all(Op::Decorate).any(|inst| inst.operands[0] == id);
    let sums = outcome.all(Op::FAdd).filter(|sum| is_decorated(sum.operands[1]));
    assert_eq!(sums.count(), 2);
}

fn a_shared_helper_is_copied_with_its_shared_callers() {
    let outcome = Outcome::of("shared_vertices.spvasm", 3, PointSize);
    assert_eq!(
        outcome.changes[0],
        "copied 2 functions and 0 variables shared with other entry points"
    );
    let writes = outcome.module.entry_points().map(|entry| entry.writes(BuiltIn::POINT_SIZE));
    assert_eq!(writes.collect::<Vec<_>>(), [false, false, false, true]);
}
