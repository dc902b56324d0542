//! Fast linking from graphics pipeline libraries.

use ashpipe::{
    Blend, ColorTarget, Device, Feature, ImageDescription, Pipeline, PipelineBuilder, Target, spec,
    vk,
};
use devicekit::{Result, Test, shader, test};

use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    const LIBRARIES: Feature = Feature::GRAPHICS_PIPELINE_LIBRARY;
    vec![
        test!(parts_are_cached_apart).needs(LIBRARIES),
        test!(the_optimized_pipeline_takes_over).needs(LIBRARIES),
        test!(a_failed_optimization_leaves_the_fast_link).needs(LIBRARIES),
        test!(both_forms_draw_the_same).needs(LIBRARIES),
        test!(both_forms_draw_a_mesh).needs(LIBRARIES).needs(Feature::MESH_SHADER),
        test!(without_the_feature_it_is_monolithic).device(|device| device.without(LIBRARIES)),
    ]
}

const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const CYAN: [u8; 4] = [0, 255, 255, 255];

/// Draws a green upper left half on blue, and returns the first pixel and the last.
fn corners(device: &Device, pipeline: &Pipeline) -> Result<[[u8; 4]; 2]> {
    let vertices = [[-1.0f32, -1.0], [1.0, -1.0], [-1.0, 1.0]].map(|[x, y]| [x, y, 0.0, 1.0, 0.0]);
    let vertices = device.buffer_from(&vertices)?;
    let image = device.image(ImageDescription::new(COLOR, [8, 8]))?;
    let is_mesh = pipeline.graphics().is_some_and(|state| state.topology().is_none());
    device.run(|cmd| {
        cmd.render(&[Target::clear(&image, [0.0, 0.0, 1.0, 1.0])], |pass| match is_mesh {
            true => pass.graphics(pipeline).draw_mesh([1, 1, 1]),
            false => pass.graphics(pipeline).vertices(&vertices).draw(0..3, 0..1),
        })
    })?;
    let pixels: Vec<[u8; 4]> = image.read()?;
    Ok([pixels[0], pixels[63]])
}

#[track_caller]
fn assert_both_forms_draw(device: &Device, builder: PipelineBuilder, first: [u8; 4]) -> Result {
    let builder = builder.fast_link(true);
    let quick = builder.build()?;
    device.context().wait_for_background();
    let optimized = builder.build()?;
    assert!(quick.is_fast_linked() && !optimized.is_fast_linked());
    assert_eq!(corners(device, &quick)?, [first, BLUE]);
    assert_eq!(corners(device, &optimized)?, [first, BLUE]);
    Ok(())
}

fn parts_are_cached_apart(device: &Device) -> Result {
    let context = device.context();
    let new_libraries = |builder: PipelineBuilder| {
        let before = context.statistics().libraries;
        assert!(builder.fast_link(true).build()?.is_fast_linked());
        anyhow::Ok(context.statistics().libraries - before)
    };
    let strips = || material(device).topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
    let back = vk::CullModeFlags::BACK;
    let gain = spec! { "GAIN" => 2.0 };
    assert_eq!(new_libraries(material(device))?, 4);
    assert_eq!(new_libraries(strips())?, 1);
    assert_eq!(new_libraries(material(device).cull(back))?, 1);
    assert_eq!(new_libraries(material(device).specialize(gain.clone()))?, 1);
    assert_eq!(new_libraries(material(device).logic_op(vk::LogicOp::XOR))?, 1);
    assert_eq!(new_libraries(strips().cull(back).specialize(gain).logic_op(vk::LogicOp::XOR))?, 0);

    context.wait_for_background();
    let told = context.statistics();
    assert_eq!((told.fast_links, told.compiles), (6, 8 + 6 + 6));
    Ok(())
}

fn the_optimized_pipeline_takes_over(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let builder = triangle(&context).fast_link(true);
    let (_, busy) = spy.hold(|| store(&context, 1).build_in_background());

    let quick = builder.build()?;
    let raw = quick.raw();
    assert!(quick.is_fast_linked());
    assert_eq!(spy.driver().last_compile.1, vk::PipelineCreateFlags::empty());
    assert_eq!(builder.build()?, quick);

    // Someone waits for this one, so it goes ahead of the optimization that was queued first.
    let requested = store(&context, 2).build_in_background();
    drop(busy);
    context.wait_for_background();
    requested.wait()?;
    assert_eq!(spy.driver().last_compile.1, vk::PipelineCreateFlags::LINK_TIME_OPTIMIZATION_EXT);

    let optimized = builder.build()?;
    assert!(!optimized.is_fast_linked());
    assert_ne!(optimized.raw(), raw);
    assert_eq!(triangle(&context).build()?, optimized);
    assert_eq!(quick.raw(), raw);

    drop(quick);
    context.trim(0);
    assert_eq!(builder.build()?, optimized, "holding either form keeps the entry");
    drop((optimized, requested));
    context.trim(0);
    assert_eq!(spy.objects(), 0);
    Ok(())
}

fn a_failed_optimization_leaves_the_fast_link(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let (_, busy) = spy.hold(|| store(&context, 1).build_in_background());
    let quick = triangle(&context).fast_link(true).build()?;
    spy.driver().failing_compiles = 1;
    drop(busy);
    context.wait_for_background();
    assert_eq!(spy.driver().failing_compiles, 0);
    assert_eq!(triangle(&context).fast_link(true).build()?, quick);
    Ok(())
}

fn both_forms_draw_the_same(device: &Device) -> Result {
    let shaders = || PipelineBuilder::from_spirv(device, &*VERTEX).stage(&*FRAGMENT);
    let added = ColorTarget::new(COLOR).blend(Blend::ADD);
    assert_both_forms_draw(device, triangle(device), GREEN)?;
    assert_both_forms_draw(device, shaders().color_target(added), CYAN)?;
    assert_both_forms_draw(device, triangle(device).cull(vk::CullModeFlags::BACK), BLUE)
}

fn both_forms_draw_a_mesh(device: &Device) -> Result {
    let mesh = shader("tests/cache/corner.mesh");
    let builder = PipelineBuilder::from_spirv(device, &mesh).stage(&*FRAGMENT).color_target(COLOR);
    assert_both_forms_draw(device, builder, GREEN)?;
    assert_eq!(device.context().statistics().libraries, 3);
    Ok(())
}

fn without_the_feature_it_is_monolithic(device: &Device) -> Result {
    let pipeline = triangle(device).fast_link(true).build()?;
    device.context().wait_for_background();
    assert!(!pipeline.is_fast_linked());
    assert_eq!(triangle(device).fast_link(true).build()?, pipeline);
    assert_eq!(corners(device, &pipeline)?, [GREEN, BLUE]);
    let told = device.context().statistics();
    assert_eq!((told.compiles, told.libraries), (1, 0));
    Ok(())
}
