//! What a trim keeps, and that nothing else stays behind.

use ashpipe::{Context, Device, Overrides, PipelineBuilder, SamplerDescription, spec, vk};
use devicekit::{Result, Test, test};
use testkit::heap;

use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(keeps_what_was_lately_asked_for),
        test!(keeps_what_is_held),
        test!(keeps_what_was_held_at_a_recent_trim),
        test!(keeps_just_the_layouts_and_modules_in_use),
        test!(a_pipeline_outlives_its_context),
        test!(a_failure_at_any_step_leaks_nothing),
        test!(thousands_of_rounds_leave_nothing_behind).unvalidated(),
    ]
}

/// Ends `count` frames with a trim each, and returns how many pipelines are left.
fn after_frames(context: &Context, count: u64, kept_for: u64) -> usize {
    for _ in 0..count {
        context.next_frame();
        context.trim(kept_for);
    }
    context.statistics().pipelines
}

fn with_sampler(builder: PipelineBuilder<'_>, bias: f32) -> PipelineBuilder<'_> {
    let sampler = SamplerDescription::linear().level_of_detail(0.0, bias..=bias);
    builder.overrides(Overrides::new().immutable_samplers("albedo", [sampler]))
}

fn keeps_what_was_lately_asked_for(device: &Device) -> Result {
    let context = device.context();
    let raw = store(device, 1).build()?.raw();
    store(device, 2).build()?;
    assert_eq!(after_frames(context, 2, 3), 2);
    assert_eq!(store(device, 1).build()?.raw(), raw);
    assert_eq!(after_frames(context, 2, 3), 1);

    (0..100).for_each(|_| context.next_frame());
    assert_eq!(context.statistics().pipelines, 1, "only a trim evicts");
    assert_eq!(after_frames(context, 1, u64::MAX), 1);
    assert_eq!(after_frames(context, 1, 3), 0);
    assert_eq!(stored_by(device, &store(device, 2).build()?)?, 2);
    assert_eq!(context.statistics().misses, 3);
    Ok(())
}

fn keeps_what_is_held(device: &Device) -> Result {
    let held = store(device, 5).build()?;
    store(device, 6).build()?;
    assert_eq!(after_frames(device.context(), 10, 0), 1);
    assert_eq!(store(device, 5).build()?, held);
    assert_eq!(stored_by(device, &held)?, 5);
    Ok(())
}

/// Its holder may have recorded it just before letting go, however long it was held.
fn keeps_what_was_held_at_a_recent_trim(device: &Device) -> Result {
    let context = device.context();
    for held_for in 1..8 {
        let held = store(device, 1).build()?;
        assert_eq!(PipelineBuilder::from_spirv(device, &*STORE).build()?, held);
        after_frames(context, held_for, 3);
        drop(held);
        assert_eq!(after_frames(context, 2, 3), 1, "after being held for {held_for}");
        assert_eq!(after_frames(context, 1, 3), 0);
    }
    Ok(())
}

fn keeps_just_the_layouts_and_modules_in_use(device: &Device) -> Result {
    let context = device.context();
    let left = || {
        context.trim(0);
        let told = context.statistics();
        [told.pipelines, told.shader_modules, told.pipeline_layouts, told.set_layouts]
    };
    let plain = triangle(device).build()?;
    let textured = material(device).build()?;
    let layout = textured.layout().clone();
    let set = layout.sets()[1].clone();
    assert_eq!(left(), [2, 3, 2, 2]);
    drop(textured);
    assert_eq!(left(), [1, 2, 2, 2]);
    drop(layout);
    assert_eq!(left(), [1, 2, 1, 1]);
    drop(plain);
    assert_eq!(left(), [0, 0, 0, 1]);
    drop(set);
    assert_eq!(left(), [0; 4]);
    Ok(())
}

fn a_pipeline_outlives_its_context(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let held = store(&context, 1).build()?;
    with_sampler(material(&context), 0.0).fast_link(true).build()?;
    drop(context);
    // It has a module, a set layout and a pipeline layout.
    assert_eq!(spy.objects(), 4);
    drop(held);
    assert_eq!(spy.objects(), 0);
    Ok(())
}

fn a_failure_at_any_step_leaks_nothing(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let builder = with_sampler(material(&context), 0.0).fast_link(true);
    for step in 0.. {
        spy.driver().failing_object = Some(step);
        let is_built = builder.build().is_ok();
        context.wait_for_background();
        context.trim(0);
        assert_eq!(spy.objects(), 0, "after object {step} failed");
        if is_built {
            // A sampler, two set layouts, a pipeline layout, two modules and the pipeline.
            assert!(step >= 7);
            break;
        }
    }
    Ok(())
}

fn thousands_of_rounds_leave_nothing_behind(device: &Device) -> Result {
    const ROUNDS: u32 = 2000;
    const GENERATOR_WORD: usize = 2;
    let spy = Spy::on(device);
    let context = spy.context()?;
    // Every round has a module, a request and a layout that none before it had.
    let round = |number: u32| {
        let mut words = STORE.words().to_vec();
        words[GENERATOR_WORD] = number;
        let compute = PipelineBuilder::from_spirv(&context, &words);
        compute.clone().specialize(spec! { "VALUE" => number }).build()?;
        assert!(compute.specialize(spec! { "UNKNOWN" => number }).build().is_err());
        let graphics = with_sampler(material(&context), number as f32);
        graphics.cull(vk::CullModeFlags::BACK).build()?;
        context.next_frame();
        context.trim(1);
        assert_eq!(spy.objects(), 0);
        anyhow::Ok(())
    };
    (0..20).try_for_each(round)?;
    let before = heap::bytes();
    (20..20 + ROUNDS).try_for_each(round)?;
    let growth = heap::bytes() - before;
    assert!(growth < ROUNDS as isize, "{growth} bytes stayed, which is one or more each round");
    assert_eq!(spy.compiles(), 2 * (20 + ROUNDS as usize));
    Ok(())
}
