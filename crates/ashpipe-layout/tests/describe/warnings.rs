//! What links but is warned of, and where faults and warnings point in the source.

use ashpipe_layout::{Warning, WarningKind, link};

use crate::entries;

fn warnings(vertex: &str, fragment: &str) -> Vec<Warning> {
    let names = [format!("../source/{vertex}"), format!("../source/{fragment}")];
    let forward = link(&entries(&[&names[0], &names[1]])).unwrap().warnings;
    let backward = link(&entries(&[&names[1], &names[0]])).unwrap().warnings;
    assert_eq!(forward, backward);
    forward
}

fn of_kind(kind: WarningKind) -> Vec<String> {
    let mut all = warnings("sky.vert", "doubtful.frag");
    all.retain(|warning| warning.kind() == kind);
    all.iter().map(Warning::to_string).collect()
}

#[test]
fn a_member_at_two_offsets() {
    let expected = "the stages disagree about `camera` (set 0, binding 0): the vertex stage has \
        `tint` as vec4<f32> at byte 64, but the fragment stage has `tint` as vec4<f32> at byte 0
  ./camera.h:4: `tint` is declared here
  doubtful.frag:6: `tint` is declared here";
    assert_eq!(of_kind(WarningKind::BlockMembers), [expected]);
}

#[test]
fn push_constants_that_both_start_at_0() {
    let expected = "the stages disagree about the push constants: the vertex stage has `model` as \
        mat4x4<f32> at byte 0 in columns of 16 bytes, but the fragment stage has `albedo` as \
        vec4<f32> at byte 0
  sky.vert:6: `model` is declared here
  doubtful.frag:9: `albedo` is declared here";
    assert_eq!(of_kind(WarningKind::PushConstants), [expected]);
}

#[test]
fn varyings_that_are_swapped() {
    let found = of_kind(WarningKind::SwappedVaryings);
    assert_eq!(found.len(), 2);
    let expected = "fragment input `inWorld` (location 0) reads the vertex output `outNormal`, \
        while `outWorld` is written at location 1
  doubtful.frag:10: `inWorld` is declared here
  sky.vert:8: `outNormal` is declared here
  sky.vert:9: `outWorld` is declared here";
    assert_eq!(found[0], expected);
}

#[test]
fn an_array_that_is_read_as_a_vector() {
    let expected = "fragment input `inTap` (location 3) is vec2<f32>, but the vertex stage writes \
        `outTaps` (location 2) as array<vec2<f32>, 2>; Vulkan matches only variables of the same type
  doubtful.frag:12: `inTap` is declared here
  sky.vert:10: `outTaps` is declared here";
    assert_eq!(of_kind(WarningKind::VaryingShape), [expected]);
}

#[test]
fn other_names_shorter_blocks_and_padding_are_no_mistakes() {
    assert_eq!(warnings("sky.vert", "tolerated.frag"), []);
}

/// A matrix for an array of vectors, raw words, a flattened struct and a sign are passed over.
#[test]
fn members_are_compared_inside_arrays_and_structs() {
    let found = warnings("nested.vert", "nested.frag");
    let messages: Vec<_> = found.iter().map(Warning::message).collect();
    let expected = [
        "the stages disagree about `Lights` (set 0, binding 0): the vertex stage has \
         `lights[0].reach` as f32 at byte 28, but the fragment stage has `lights[0].reach` as u32 \
         at byte 28",
        "the stages disagree about `Samples` (set 0, binding 4): the vertex stage has `samples` as \
         array<vec2<f32>, 4> at byte 8 with a stride of 8, but the fragment stage has `samples` as \
         array<vec2<f32>, 4> at byte 16 with a stride of 16",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn matrices_and_names_that_hold_each_other() {
    let found = warnings("subtle.vert", "subtle.frag");
    let expected = [
        "`inBitangent` (location 0) reads the vertex output `outTangent`",
        "`inTangent` (location 1) reads the vertex output `outBitangent`",
        "`turn` as mat4x4<f32> at byte 0 in rows of 16 bytes",
        "`basis` as mat3x3<f32> at byte 0 in columns of 12 bytes",
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (warning, part) in found.iter().zip(expected) {
        testkit::assert_contains(warning.message(), &[part]);
    }
}

#[test]
fn a_stage_in_between_hides_nothing() {
    let stages = ["../source/subtle.vert", "../source/subtle.geom", "../source/pushed.frag"];
    let found = link(&entries(&stages)).unwrap().warnings;
    let [only] = &found[..] else { panic!("{found:#?}") };
    testkit::assert_contains(
        only.message(),
        &["vertex stage has `model`", "fragment stage has `id`"],
    );
}

#[test]
fn each_fault_points_at_both_its_sides() {
    let error = link(&entries(&["../source/sky.vert", "../source/mismatch.frag"])).unwrap_err();
    let mut sides = Vec::new();
    for fault in error.faults() {
        sides.push(fault.positions().iter().map(ToString::to_string).collect::<Vec<_>>());
    }
    assert_eq!(sides, [["mismatch.frag:6", "sky.vert:9"], ["./camera.h:2", "mismatch.frag:5"]]);
    assert_eq!(error.to_string(), format!("{}{}", error.message(), error.positions()));
    assert!(!error.message().contains("sky.vert:9"));
}
