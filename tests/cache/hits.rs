//! What a hit costs, and what a context says of its work.

use std::time::Duration;

use ashpipe::{Device, Overrides, Pipeline, PipelineBuilder, Statistics, VertexBuffer, spec, vk};
use devicekit::{Result, Test, test};
use testkit::heap;

use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_compute_hit_allocates_nothing),
        test!(a_graphics_hit_allocates_nothing),
        test!(statistics_agree_with_the_driver),
        test!(a_failure_is_neither_hit_nor_miss),
    ]
}

#[track_caller]
fn assert_free_hit(build: impl Fn() -> Result<Pipeline>) -> Result {
    let start = heap::allocations();
    let first = build()?;
    let after_miss = heap::allocations();
    let again = build()?;
    let after_hit = heap::allocations();
    assert!(after_miss > start, "the allocator does not count");
    assert_eq!((again, after_hit), (first, after_miss));
    Ok(())
}

fn a_compute_hit_allocates_nothing(device: &Device) -> Result {
    assert_free_hit(|| Ok(store(device, 2).specialize(spec! { "SCALE" => 0.5 }).build()?))?;
    assert_free_hit(|| Ok(store(device, 3).entry_point("main").name("three").build()?))?;
    assert_free_hit(|| Ok(PipelineBuilder::from_spirv(device, STORE.words()).build()?))
}

fn a_graphics_hit_allocates_nothing(device: &Device) -> Result {
    assert_free_hit(|| {
        let builder = material(device).specialize(spec! { "GAIN" => 2.0 });
        Ok(builder.depth_target(vk::Format::D16_UNORM).cull(vk::CullModeFlags::BACK).build()?)
    })?;
    // Lists are allocated as they are given, so such a builder is one to keep.
    let kept = material(device)
        .vertex_buffer(VertexBuffer::per_vertex().attribute("position").attribute("color"))
        .overrides(Overrides::new().dynamic("tuning"))
        .dynamic(vk::DynamicState::CULL_MODE);
    assert_free_hit(|| Ok(kept.build()?))
}

fn statistics_agree_with_the_driver(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    assert_eq!(context.statistics(), Statistics::default());

    let built = [store(&context, 1), store(&context, 2), material(&context)].map(|own| own.build());
    store(&context, 2).build()?;
    PipelineBuilder::from_spirv(&context, &*STORE).build()?;

    let told = context.statistics();
    assert_eq!((told.hits, told.misses, told.compiles, told.fast_links), (2, 3, 3, 0));
    assert_eq!(spy.compiles(), 3);
    let held = [told.pipelines, told.shader_modules, told.pipeline_layouts, told.set_layouts];
    assert_eq!(held, [3, 3, 2, 3]);
    assert_eq!(spy.objects(), held.iter().sum::<usize>());

    let feedback = built.into_iter().map(|pipeline| Ok(pipeline?.feedback()));
    let feedback = feedback.collect::<Result<Vec<_>>>()?;
    assert_eq!(told.compile_time, feedback.iter().map(|own| own.time).sum::<Duration>());
    assert!(feedback.iter().all(|own| own.driver_cache_hit == Some(false)), "{feedback:?}");
    assert_eq!(told.driver_cache_hits, 0);
    Ok(())
}

fn a_failure_is_neither_hit_nor_miss(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    spy.driver().failing_compiles = 1;
    assert!(store(&context, 1).build().is_err());
    assert!(store(&context, 1).specialize(spec! { "UNKNOWN" => 1 }).build().is_err());
    let told = context.statistics();
    assert_eq!((told.hits, told.misses, told.pipelines), (0, 0, 0));
    Ok(())
}
