//! The builder rewrites shaders where the pipeline and the device need it.

use ashpipe::Target;
use ashpipe::reflect::binary::{self, Instruction};
use ashpipe::rewrite::Change;
use ashpipe::vk::{self, PrimitiveTopology as Topology};
use ashpipe::{Call, Device, Draw, Feature, Overrides, Pipeline, PipelineBuilder, Rewrite, Stage};
use devicekit::{Result, Test, assert_error, test};
use rspirv::spirv::{Op, SourceLanguage};

use crate::support::*;

const POINT_SIZE: Feature = Feature::SHADER_TESSELLATION_AND_GEOMETRY_POINT_SIZE;

pub(crate) fn tests() -> Vec<Test> {
    let old = |test: Test| test.device(|device| device.without(Feature::MAINTENANCE5));
    vec![
        old(test!(a_vertex_stage_sizes_its_points)),
        old(test!(a_geometry_stage_sizes_each_point)).needs(POINT_SIZE),
        old(test!(a_tessellation_stage_sizes_its_points)).needs(POINT_SIZE),
        old(test!(a_mesh_stage_sizes_its_points)).needs(Feature::MESH_SHADER),
        old(test!(a_forbidden_point_size_is_said)).device(|device| device.without(POINT_SIZE)),
        old(test!(polygons_drawn_as_points_are_sized)).needs(POINT_SIZE),
        old(test!(a_dynamic_polygon_mode_may_draw_points))
            .needs(Feature::EXTENDED_DYNAMIC_STATE3_POLYGON_MODE),
        old(test!(only_the_stage_that_makes_points_is_sized)),
        test!(maintenance5_needs_no_point_size).needs(Feature::MAINTENANCE5),
        test!(depth_is_clamped_to_the_viewport),
        test!(a_family_has_one_place_for_depth_bounds),
        test!(a_pinned_layout_needs_room_for_depth_bounds),
        test!(a_scalar_sample_mask_masks),
        test!(integer_inputs_become_flat),
        test!(a_source_language_newer_than_the_driver_is_hidden),
        test!(structs_with_other_names_are_copied),
        // The pipeline that is not rewritten is invalid, which is what rewriting is for.
        old(test!(rewrites_can_be_switched_off)).unvalidated(),
    ]
}

fn points(device: &Device) -> PipelineBuilder<'_> {
    painter(device, &["point.vert", "white.frag"]).topology(Topology::POINT_LIST)
}

fn sized_stages(pipeline: &Pipeline) -> Vec<Stage> {
    let sized = |rewrite: &Rewrite| match rewrite {
        Rewrite::Applied(stage, Change::PointSizeWritten { .. }) => Some(*stage),
        _ => None,
    };
    pipeline.rewrites().iter().filter_map(sized).collect()
}

fn lit_by(device: &Device, pipeline: &Pipeline, vertices: u32) -> Result<Vec<usize>> {
    Ok(lit(&paint(device, |pass| pass.graphics(pipeline).draw(0..vertices, 0..1))?))
}

fn a_vertex_stage_sizes_its_points(device: &Device) -> Result {
    let pipeline = points(device).build()?;
    assert_eq!(sized_stages(&pipeline), [Stage::Vertex]);
    assert_eq!(lit_by(device, &pipeline, 1)?, [5]);
    Ok(())
}

fn a_geometry_stage_sizes_each_point(device: &Device) -> Result {
    let pipeline = painter(device, &["point.vert", "points.geom", "white.frag"]).build()?;
    assert_eq!(sized_stages(&pipeline), [Stage::Geometry]);
    assert_eq!(lit_by(device, &pipeline, 1)?, [5, 10]);
    Ok(())
}

fn a_tessellation_stage_sizes_its_points(device: &Device) -> Result {
    let names = ["cover.vert", "pass.tesc", "points.tese", "white.frag"];
    let pipeline = painter(device, &names).build()?;
    assert_eq!(sized_stages(&pipeline), [Stage::TessEval]);
    assert_eq!(lit_by(device, &pipeline, 3)?, [5]);
    Ok(())
}

fn a_mesh_stage_sizes_its_points(device: &Device) -> Result {
    let pipeline = painter(device, &["points.mesh", "white.frag"]).build()?;
    assert_eq!(sized_stages(&pipeline), [Stage::Mesh]);
    assert_eq!(lit(&paint(device, |pass| pass.graphics(&pipeline).draw_mesh([1, 1, 1]))?), [5]);
    Ok(())
}

fn a_forbidden_point_size_is_said(device: &Device) -> Result {
    let pipeline = painter(device, &["point.vert", "points.geom", "white.frag"]).build()?;
    assert_eq!(pipeline.rewrites(), [Rewrite::PointSizeForbidden(Stage::Geometry)]);
    assert!(pipeline.rewrites()[0].to_string().contains(POINT_SIZE.name()));
    assert_eq!(lit_by(device, &pipeline, 1)?, [5, 10]);
    Ok(())
}

fn polygons_drawn_as_points_are_sized(device: &Device) -> Result {
    for (names, last) in [
        (&["cover.vert", "white.frag"][..], Stage::Vertex),
        (&["cover.vert", "pass.tesc", "pass.tese", "shade.frag"], Stage::TessEval),
        (&["point.vert", "grow.geom", "shade.frag"], Stage::Geometry),
    ] {
        // The filled one comes first, so that its shaders are known and must not be taken.
        let filled = painter(device, names);
        assert_eq!(sized_stages(&filled.build()?), []);
        assert_eq!(sized_stages(&filled.polygon_mode(vk::PolygonMode::POINT).build()?), [last]);
    }
    Ok(())
}

fn a_dynamic_polygon_mode_may_draw_points(device: &Device) -> Result {
    let pipeline = white(device).dynamic(vk::DynamicState::POLYGON_MODE_EXT).build()?;
    assert_eq!(sized_stages(&pipeline), [Stage::Vertex]);
    Ok(())
}

fn only_the_stage_that_makes_points_is_sized(device: &Device) -> Result {
    assert_eq!(points(device).topology(Topology::LINE_LIST).build()?.rewrites(), []);
    assert_eq!(painter(device, &["point.vert", "grow.geom", "shade.frag"]).build()?.rewrites(), []);
    Ok(())
}

fn maintenance5_needs_no_point_size(device: &Device) -> Result {
    let pipeline = points(device).build()?;
    assert_eq!(pipeline.rewrites(), []);
    assert_eq!(lit_by(device, &pipeline, 1)?, [5]);
    Ok(())
}

fn depth_writer<'a>(device: &'a Device, vertex: &str) -> PipelineBuilder<'a> {
    stages(device, &[vertex, "depth.frag"]).depth_target(DEPTH).depth_test(vk::CompareOp::ALWAYS)
}

/// What is stored when the shader writes `depth`, in a viewport from `near` to `far`.
fn stored_depth(
    device: &Device,
    pipeline: &Pipeline,
    [near, far]: [f32; 2],
    depth: f32,
    draw: impl for<'c> FnOnce(Call<'c, Draw<'c, '_, '_>>) -> ashpipe::Result,
) -> Result<f32> {
    let target = image(device, DEPTH)?;
    let viewport = vk::Viewport::default().width(4.0).height(4.0).min_depth(near).max_depth(far);
    render(device, &[Target::clear(&target, 1.0)], |pass| {
        draw(pass.graphics(pipeline).viewport(viewport).push("depth", depth))
    })?;
    Ok(target.read()?[0])
}

fn depth_is_clamped_to_the_viewport(device: &Device) -> Result {
    let plain = depth_writer(device, "cover.vert");
    let clamped = plain.clone().clamp_frag_depth().build()?;
    assert_eq!(clamped.depth_bounds_offset(), Some(4));
    assert_eq!(clamped.layout().description().push_constant_size(), 12);
    for range in [[0.25, 0.75], [0.75, 0.25]] {
        for (written, stored) in [(0.125, 0.25), (0.5, 0.5), (0.875, 0.75), (7.0, 0.75)] {
            assert_eq!(stored_depth(device, &clamped, range, written, triangle)?, stored);
        }
    }
    let plain = plain.build()?;
    assert_ne!(plain.raw(), clamped.raw());
    assert_eq!((plain.depth_bounds_offset(), plain.rewrites()), (None, &[][..]));
    Ok(())
}

fn a_family_has_one_place_for_depth_bounds(device: &Device) -> Result {
    let members =
        ["cover.vert", "shifted.vert"].map(|name| depth_writer(device, name).clamp_frag_depth());
    let family = device.context().family_layout(&members, &Overrides::new())?;
    let [short, long] = members.map(|member| member.layout(&family).build());
    let short = short?;
    let long = long?;
    assert_eq!([short.depth_bounds_offset(), long.depth_bounds_offset()], [Some(32); 2]);

    assert_eq!(stored_depth(device, &short, [0.25, 0.75], 0.875, triangle)?, 0.75);
    let stored = stored_depth(device, &long, [0.25, 0.75], 0.125, |call| {
        triangle(call.push("shift", [0.0f32; 4]))
    });
    assert_eq!(stored?, 0.25);
    Ok(())
}

fn a_pinned_layout_needs_room_for_depth_bounds(device: &Device) -> Result {
    let plain = depth_writer(device, "cover.vert").build()?;
    assert_error(
        depth_writer(device, "cover.vert").clamp_frag_depth().layout(plain.layout()).build(),
        &["the depth bounds", "bytes 0..4 for fragment", "bytes 4..12 for fragment are needed"],
    );
    Ok(())
}

fn a_scalar_sample_mask_masks(device: &Device) -> Result {
    let pipeline = painter(device, &["cover.vert", "scalar_mask.spvasm"])
        .samples(vk::SampleCountFlags::TYPE_4)
        .build()?;
    assert!(matches!(
        pipeline.rewrites(),
        [Rewrite::Applied(Stage::Fragment, Change::SampleMaskArrayed { .. })]
    ));
    assert_eq!(covered_samples(device, &pipeline, triangle)?, 1);
    Ok(())
}

fn integer_inputs_become_flat(device: &Device) -> Result {
    let builder = painter(device, &["level.vert", "unflat.spvasm"]);
    let said: Vec<_> = builder.build()?.rewrites().iter().map(Rewrite::to_string).collect();
    assert_eq!(said, ["fragment: made fragment input `index` Flat"]);
    assert_eq!(paint_triangle(device, builder)?, [[51; 4]; 16]);
    Ok(())
}

fn a_source_language_newer_than_the_driver_is_hidden(device: &Device) -> Result {
    let patch = vk::api_version_patch(device.context().abilities().properties().api_version);
    let mut words = testkit::shader("saxpy.comp");
    let is_source = |inst: &Instruction| inst.opcode() == Op::Source as u16;
    let source = binary::instructions(&words).flatten().find(is_source).unwrap().offset();
    for (language, is_hidden) in [
        (SourceLanguage::HLSL as u32, false),
        (SourceLanguage::Slang as u32, patch < 268),
        (4000, true),
    ] {
        words[source + 1] = language;
        let pipeline = PipelineBuilder::from_spirv(device, &words).build()?;
        assert_eq!(pipeline.rewrites().len(), usize::from(is_hidden), "{language}");
    }
    Ok(())
}

fn structs_with_other_names_are_copied(device: &Device) -> Result {
    let words = testkit::shader("tests/rewrite/logical_copy.spvasm");
    let pipeline = PipelineBuilder::from_spirv(device, &words).entry_point("main").build()?;
    let data = device.buffer_from(&[41u32, 0])?;
    device.run(|cmd| cmd.compute(&pipeline).bind("data", &data).dispatch([1, 1, 1]))?;
    assert_eq!(data.read::<u32>()?, [41, 42]);
    Ok(())
}

fn rewrites_can_be_switched_off(device: &Device) -> Result {
    let on = points(device).build()?;
    let off = points(device).rewrites(false).build()?;
    assert_eq!((on.rewrites().len(), off.rewrites().len()), (1, 0));
    assert_ne!(on.raw(), off.raw());
    // Where nothing needs rewriting, the driver would see no difference.
    assert_eq!(white(device).build()?.raw(), white(device).rewrites(false).build()?.raw());
    Ok(())
}
