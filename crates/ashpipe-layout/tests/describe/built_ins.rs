//! What passes between stages other than by location.

use ashpipe_layout::link;
use testkit::assert_error;

use crate::entries;

#[test]
fn a_mesh_stage_needs_the_payload_that_it_reads() {
    link(&entries(&["launch.task", "cover.mesh"])).unwrap();
    assert_error(link(&entries(&["cover.mesh"])), &["payload of 16 bytes", "no task stage"]);
    assert_error(link(&entries(&["link/silent.task", "cover.mesh"])), &["passes none"]);
    assert_error(
        link(&entries(&["link/word.task", "cover.mesh"])),
        &["`vec4<f32>`", "another type, of 4 bytes (`u32`)"],
    );
}

#[test]
fn a_mesh_stage_has_no_draw_index_after_a_task_stage() {
    link(&entries(&["link/draw_index.mesh"])).unwrap();
    assert_error(link(&entries(&["link/silent.task", "link/draw_index.mesh"])), &["gl_DrawID"]);
}

#[test]
fn geometry_and_mesh_stages_must_write_the_primitive_id_that_is_read() {
    link(&entries(&["cover.vert", "link/primitive.frag"])).unwrap();
    link(&entries(&["cover.vert", "link/numbered.geom", "link/primitive.frag"])).unwrap();
    assert_error(
        link(&entries(&["cover.vert", "grow.geom", "link/primitive.frag"])),
        &["gl_PrimitiveID", "the geometry stage does not write"],
    );
    assert_error(
        link(&entries(&["link/draw_index.mesh", "link/primitive.frag"])),
        &["the mesh stage does not write"],
    );
}

#[test]
fn built_in_blocks_match_whole() {
    assert_error(
        link(&entries(&["link/position.vert", "link/numbered.geom"])),
        &["`gl_PerVertex` of [Position, PointSize", "gives one of [Position]"],
    );
    // This one takes no block.
    link(&entries(&["link/position.vert", "grow.geom"])).unwrap();
}

#[test]
fn only_the_last_stage_captures() {
    link(&entries(&["../requirements/captures.vert"])).unwrap();
    assert_error(
        link(&entries(&["../requirements/captures.vert", "grow.geom"])),
        &["the vertex stage has transform feedback"],
    );
}
