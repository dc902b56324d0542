//! Which stages form a pipeline, and whether their interfaces match.

use ashpipe_layout::{LinkError, PipelineKind, link};
use testkit::assert_error;

use crate::entries;

/// Links the empty entry points of these names.
fn kind_of(names: &str) -> Result<PipelineKind, LinkError> {
    let mut entries = entries(&["link/stages.spvasm"]);
    entries.retain(|entry| names.split(' ').any(|name| name == entry.name()));
    link(&entries).map(|linked| linked.kind)
}

#[test]
fn stages_decide_the_kind() {
    for (names, kind) in [
        ("compute", PipelineKind::Compute),
        ("vertex", PipelineKind::Graphics),
        ("vertex control eval geometry fragment", PipelineKind::Graphics),
        ("vertex quad_control bare_eval", PipelineKind::Graphics),
        ("task mesh fragment", PipelineKind::Graphics),
        ("mesh", PipelineKind::Graphics),
        ("raygen miss other_miss", PipelineKind::RayTracing),
    ] {
        assert_eq!(kind_of(names), Ok(kind), "{names}");
    }
}

#[test]
fn stages_that_form_no_pipeline_are_refused() {
    for (names, problem) in [
        ("", "there is no entry point"),
        ("fragment", "needs a vertex or mesh stage"),
        ("vertex compute", "`compute` cannot join the vertex entry point `vertex`"),
        ("vertex other_vertex", "are of one stage"),
        ("vertex control", "a tess_control stage needs a tess_eval stage"),
        ("vertex eval", "a tess_eval stage needs a tess_control stage"),
        ("vertex task", "a task stage needs a mesh stage"),
        ("vertex mesh", "a mesh stage cannot be combined with a vertex stage"),
        ("geometry mesh", "a mesh stage cannot be combined with a geometry stage"),
        ("miss", "needs a raygen stage"),
        ("raygen fragment", "cannot join"),
    ] {
        assert_error(kind_of(names), &[problem]);
    }
}

#[test]
fn tessellation_modes_must_agree() {
    assert_error(
        kind_of("vertex quad_control eval"),
        &["domain is Quads in tess_control, but Triangles", "size is 4 in tess_control, but 3"],
    );
    assert_error(kind_of("vertex control bare_eval"), &["neither", "declares the domain"]);
    assert_error(
        kind_of("vertex control eval line_geometry"),
        &["tessellation makes Triangles, but the geometry stage takes Lines"],
    );
}

#[test]
fn interfaces_match_by_location_and_not_by_name() {
    let linked = link(&entries(&["link/outputs.vert", "link/inputs.frag"])).unwrap();
    assert!(linked.interpolation_differs);
    assert_eq!(
        linked.longer_output.as_deref(),
        Some("vertex output `color`, which is longer than fragment input `tint`")
    );

    let exact = link(&entries(&["attributes.vert", "shade.frag"])).unwrap();
    assert_eq!((exact.longer_output, exact.interpolation_differs), (None, false));
}

#[test]
fn every_mismatch_is_reported_with_both_sides() {
    let error = link(&entries(&["link/outputs.vert", "link/wrong.frag"])).unwrap_err();
    let mut faults: Vec<_> = error.faults().iter().map(ToString::to_string).collect();
    faults.sort();
    assert_eq!(
        faults,
        [
            "fragment input `haze` (location 3) is f32 at component 2, but the vertex stage writes \
             nothing there",
            "fragment input `index` (location 2) is u32, but the vertex stage writes `material` \
             there as i32",
            "fragment input `shadow` (location 9) is vec4<f32>, but the vertex stage writes nothing \
             there",
            "fragment input `uv` (location 0) is vec3<f32>, but the vertex stage writes `texcoord` \
             there as vec2<f32>",
            "fragment input `weights` of `surface` (location 5) is vec4<f32>, but the vertex stage \
             writes `weights` of `surface` there as vec2<f32>",
        ]
    );
    assert!(error.to_string().starts_with("5 faults:\n"));
}

#[test]
fn interface_and_binding_faults_are_reported_together() {
    assert_error(
        link(&entries(&["link/merge.vert", "link/conflict.frag"])),
        &["2 faults", "input `uv`", "two types"],
    );
}

#[test]
fn patch_must_agree() {
    link(&entries(&["cover.vert", "pass.tesc", "pass.tese", "shade.frag"])).unwrap();
    assert_error(
        link(&entries(&["cover.vert", "pass.tesc", "link/per_vertex.tese"])),
        &["tess_eval input `tints`", "tess_control stage writes `tint` there as patch vec4<f32>"],
    );
}

#[test]
fn per_primitive_must_agree() {
    link(&entries(&["launch.task", "cover.mesh", "face.frag"])).unwrap();
    assert_error(
        link(&entries(&["cover.mesh", "shade.frag"])),
        &["input `shade`", "the mesh stage writes `face` there as per-primitive vec4<f32>"],
    );
}

#[test]
fn only_the_stage_before_can_feed_an_input() {
    assert_error(
        link(&entries(&["attributes.vert", "points.geom", "shade.frag"])),
        &["input `shade`", "the geometry stage writes nothing"],
    );
}

#[test]
fn errors_do_not_depend_on_the_order_of_stages() {
    for fragment in ["link/conflict.frag", "link/wrong.frag"] {
        let error = |names: [&str; 2]| link(&entries(&names)).unwrap_err();
        assert_eq!(error(["link/merge.vert", fragment]), error([fragment, "link/merge.vert"]));
    }
}
