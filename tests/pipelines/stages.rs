//! Each combination of graphics stages draws.

use ashpipe::{Device, Feature, Stage, Target, spec, vk};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(tessellation_takes_patches).needs(Feature::TESSELLATION_SHADER),
        test!(geometry_chooses_the_topology).needs(Feature::GEOMETRY_SHADER),
        test!(a_task_feeds_a_mesh).needs(Feature::TASK_SHADER).needs(Feature::MESH_SHADER),
        test!(no_fragment_stage_still_writes_depth),
        test!(a_discarding_rasterizer_still_runs_vertices)
            .needs(Feature::VERTEX_PIPELINE_STORES_AND_ATOMICS),
        test!(the_order_of_stages_does_not_matter),
        test!(entry_points_are_chosen_for_each_stage),
        test!(constants_are_set_for_all_stages_or_one),
        test!(built_in_arrays_have_limits).needs(Feature::SHADER_CULL_DISTANCE),
    ]
}

fn tessellation_takes_patches(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "pass.tesc", "pass.tese", "shade.frag"]);
    assert_eq!(paint_triangle(device, builder.clone())?, [[0, 153, 0, 255]; 16]);

    let larger = builder.clone().patch_points(5).build()?;
    assert_eq!(paint(device, |pass| pass.graphics(&larger).draw(0..5, 0..1))?, [GREEN; 16]);

    assert_error(builder.clone().patch_points(999).build(), &["999", "maxTessellationPatchSize"]);
    assert_error(
        builder.topology(vk::PrimitiveTopology::LINE_LIST).build(),
        &["tessellation takes PATCH_LIST", "LINE_LIST"],
    );
    assert_error(
        white(device).topology(vk::PrimitiveTopology::PATCH_LIST).build(),
        &["there is no tessellation"],
    );
    Ok(())
}

fn geometry_chooses_the_topology(device: &Device) -> Result {
    let builder = painter(device, &["point.vert", "grow.geom", "shade.frag"]);
    let pipeline = builder.build()?;
    assert_eq!(paint(device, |pass| pass.graphics(&pipeline).draw(0..1, 0..1))?, [GREEN; 16]);
    assert_error(
        builder.topology(vk::PrimitiveTopology::TRIANGLE_LIST).build(),
        &["the geometry stage takes Points", "TRIANGLE_LIST"],
    );
    Ok(())
}

fn a_task_feeds_a_mesh(device: &Device) -> Result {
    // A mesh pipeline may not have this dynamic state, and has no use for it.
    let pipeline = painter(device, &["launch.task", "cover.mesh", "face.frag"])
        .dynamic(vk::DynamicState::PRIMITIVE_TOPOLOGY)
        .build()?;
    let pixels = paint(device, |pass| {
        pass.graphics(&pipeline).push("color", floats(RED)).draw_mesh([1, 1, 1])
    })?;
    assert_eq!(pixels, [RED; 16]);
    Ok(())
}

fn no_fragment_stage_still_writes_depth(device: &Device) -> Result {
    let pipeline = stages(device, &["cover.vert"])
        .specialize(spec! { "DEPTH" => 0.25 })
        .color_target(RGBA)
        .depth_target(DEPTH)
        .build()?;
    let color = image(device, RGBA)?;
    let depth = image(device, DEPTH)?;
    let targets = [Target::clear(&color, floats(RED)), Target::clear(&depth, 1.0)];
    render(device, &targets, |pass| triangle(pass.graphics(&pipeline)))?;
    assert_eq!(depth.read::<f32>()?, [0.25; 16]);
    assert_eq!(color.read::<Pixel>()?, [RED; 16]);
    Ok(())
}

fn a_discarding_rasterizer_still_runs_vertices(device: &Device) -> Result {
    for names in [&["count.vert"][..], &["count.vert", "white.frag"]] {
        let pipeline = painter(device, names).rasterizer_discard(true).build()?;
        let counter = device.buffer_from(&[0u32])?;
        paint(device, |pass| triangle(pass.graphics(&pipeline).bind("Counter", &counter)))?;
        assert!(counter.read::<u32>()?[0] >= 3, "a vertex may be shaded again, but not skipped");
    }
    assert_eq!(paint_triangle(device, white(device).rasterizer_discard(true))?, [BLANK; 16]);
    Ok(())
}

fn the_order_of_stages_does_not_matter(device: &Device) -> Result {
    let reversed = painter(device, &["white.frag", "cover.vert"]);
    assert_eq!(reversed.build()?.raw(), white(device).build()?.raw());
    assert_eq!(paint_triangle(device, reversed)?, [WHITE; 16]);
    Ok(())
}

fn entry_points_are_chosen_for_each_stage(device: &Device) -> Result {
    let both = painter(device, &["cover.vert", "entries.spvasm"]);
    assert_eq!(paint_triangle(device, both.clone().entry_point("red"))?, [RED; 16]);
    let green = both.clone().entry_point("green").entry_stage(Stage::Fragment);
    assert_eq!(paint_triangle(device, green)?, [GREEN; 16]);
    assert_error(both.build(), &["`green`", "`red`", "choose one"]);
    Ok(())
}

fn constants_are_set_for_all_stages_or_one(device: &Device) -> Result {
    let builder = || painter(device, &["level.vert", "level.frag"]);
    let color = |builder| paint_triangle(device, builder).map(|pixels| pixels[0]);

    assert_eq!(color(builder().specialize(spec! { "LEVEL" => 1 }))?, [255, 255, 0, 255]);
    assert_eq!(color(builder().specialize(spec! { 0 => 1 }))?, [255, 0, 255, 255]);
    assert_eq!(color(builder().specialize_stage(spec! { "LEVEL" => 1 }))?, GREEN);
    assert_eq!(color(builder().specialize((1.0, 0.2)))?, [0, 51, 255, 255]);
    let overridden =
        builder().specialize_stage(spec! { "LEVEL" => 0.2 }).specialize(spec! { "LEVEL" => 1 });
    assert_eq!(color(overridden)?, [255, 51, 0, 255]);
    Ok(())
}

fn built_in_arrays_have_limits(device: &Device) -> Result {
    let limits = device.context().abilities().limits();
    let clips = limits.max_clip_distances;
    let culls = limits.max_cull_distances;
    for (lengths, limit) in [
        (spec! { "CLIPS" => clips + 1 }, "maxClipDistances"),
        (spec! { "CULLS" => culls + 1 }, "maxCullDistances"),
        (spec! { "CLIPS" => clips, "CULLS" => culls }, "maxCombinedClipAndCullDistances"),
        (spec! { "WORDS" => limits.max_sample_mask_words + 1 }, "maxSampleMaskWords"),
    ] {
        let builder = stages(device, &["cover.vert", "built_ins.spvasm"]).specialize(lengths);
        assert_error(builder.build(), &["fragment entry point `main`", limit]);
    }
    Ok(())
}
