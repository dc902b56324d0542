//! Recording what is built, and prewarming from it.

use ashpipe::layout::{BindingDescription, SamplerDescription, SetDescription};
use ashpipe::{Device, Feature, Overrides, PipelineBuilder, Recording, Statistics, spec, vk};
use devicekit::{Result, Test, assert_error, test};

use crate::catalog;
use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_second_run_compiles_nothing_on_request),
        test!(checking_ends_as_prewarming_does),
        test!(a_fast_link_is_prewarmed_optimized),
        test!(holds_each_request_once_from_start_to_drop),
        test!(holds_each_module_once),
        test!(a_samplers_reduction_is_kept).needs(Feature::SAMPLER_FILTER_MINMAX),
        test!(a_pipeline_that_cannot_be_built_fails_alone),
        test!(raw_handles_are_named_as_skipped).needs(Feature::GRAPHICS_PIPELINE_LIBRARY),
    ]
}

fn through_a_file(recording: Recording) -> Result<Recording> {
    let file = Scratch::new()?;
    recording.save(&file)?;
    Ok(Recording::open(&file)?)
}

/// An option that the file lost would give another pipeline than the request does.
fn a_second_run_compiles_nothing_on_request(device: &Device) -> Result {
    let recorder = device.context().record();
    let count = catalog::build_all(device.context())?.len();
    let recording = through_a_file(recorder.recording())?;
    assert_eq!((recording.len(), recorder.recording().skipped()), (count, &[][..]));

    let second = Device::new()?;
    let context = second.context();
    let warmed = recording.prewarm(context, |_| {}).into_iter();
    let warmed = Result::<Vec<_>>::from_iter(warmed.map(|result| Ok(result?)))?;
    let compiles = device.context().statistics().compiles;
    assert_eq!(context.statistics().compiles, compiles);
    assert_eq!(catalog::build_all(context)?, warmed);
    assert_eq!(context.statistics().compiles, compiles);
    Ok(())
}

/// The sample uses every option of the builder, and each device lacks a different part of them.
fn checking_ends_as_prewarming_does(_: &Device) -> Result {
    let recording = Recording::open(crate::samples::recording())?;
    let mut poor = Device::builder();
    for feature in [Feature::GEOMETRY_SHADER, Feature::SAMPLER_ANISOTROPY, Feature::LOGIC_OP] {
        poor = poor.without(feature);
    }
    let mut refused = 0;
    for device in [Device::new()?, poor.build()?] {
        let context = device.context();
        let checked = recording.check(context.profile());
        assert_eq!(context.statistics(), Statistics::default());
        let built = recording.prewarm(context, |_| {});
        assert_eq!(checked.len(), built.len());
        for pair in checked.iter().zip(&built) {
            match pair {
                (Ok(checked), Ok(built)) => {
                    assert_eq!(checked.layout(), built.layout().description());
                    assert_eq!(checked.rewrites(), built.rewrites());
                }
                (Err(checked), Err(built)) => {
                    assert_eq!(checked.to_string(), built.to_string());
                    refused += 1;
                }
                (checked, built) => panic!("checked {checked:?}, but built {built:?}"),
            }
        }
    }
    assert!(refused >= 2);
    Ok(())
}

fn a_fast_link_is_prewarmed_optimized(device: &Device) -> Result {
    let recorder = device.context().record();
    triangle(device).fast_link(true).build_in_background().wait()?;

    let spy = Spy::on(device);
    let context = spy.context()?;
    through_a_file(recorder.recording())?.prewarm(&context, |_| {});
    assert!(!triangle(&context).fast_link(true).build()?.is_fast_linked());
    assert_eq!(spy.compiles(), 1);
    Ok(())
}

fn holds_each_request_once_from_start_to_drop(device: &Device) -> Result {
    let context = device.context();
    store(device, 1).build()?;
    store(device, 2).build()?;
    let first = context.record();
    assert!(first.recording().is_empty());

    store(device, 1).build()?;
    assert!(store(device, 1).specialize(spec! { "UNKNOWN" => 1 }).build().is_err());
    assert_eq!(first.recording().len(), 1, "a hit counts, and a failure does not");

    let second = context.record();
    context.trim(0);
    store(device, 3).build()?;
    assert_eq!([&first, &second].map(|own| own.recording().len()), [2, 1]);
    drop(second);
    store(device, 1).build()?;
    assert_eq!(first.recording().len(), 2);
    Ok(())
}

fn holds_each_module_once(device: &Device) -> Result {
    let recorder = device.context().record();
    let file = Scratch::new()?;
    store(device, 2).build()?;
    PipelineBuilder::from_spirv(device, STORE.words()).build()?;
    recorder.recording().save(&file)?;
    let bytes = std::fs::read(&file)?;
    let module = bytemuck::cast_slice::<_, u8>(STORE.words());
    assert_eq!(bytes.windows(module.len()).filter(|window| *window == module).count(), 1);
    Ok(())
}

fn a_samplers_reduction_is_kept(device: &Device) -> Result {
    let build = |mode| {
        let sampler = SamplerDescription::linear().reduction(mode);
        let builder = PipelineBuilder::from_spirv(device, &*VERTEX).stage(&*MATERIAL);
        let overrides = Overrides::new().immutable_samplers("albedo", [sampler]);
        builder.overrides(overrides).color_target(COLOR).build()
    };
    let recorder = device.context().record();
    let least = build(vk::SamplerReductionMode::MIN)?;
    let warmed = through_a_file(recorder.recording())?.prewarm(device, |_| {}).remove(0)?;
    assert_eq!(warmed, least);
    assert_ne!(warmed, build(vk::SamplerReductionMode::WEIGHTED_AVERAGE)?);
    Ok(())
}

fn a_pipeline_that_cannot_be_built_fails_alone(device: &Device) -> Result {
    let ty = vk::DescriptorType::INLINE_UNIFORM_BLOCK;
    let stages = vk::ShaderStageFlags::COMPUTE;
    let inline = SetDescription::new([BindingDescription::new(0, ty, 16, stages)]);
    let recorder = device.context().record();
    store(device, 1).build()?;
    store(device, 2).set_layout(1, &device.context().set_layout(&inline)?).name("set").build()?;
    material(device).overrides(Overrides::new().inline("tuning")).name("override").build()?;
    store(device, 4).build()?;

    let lesser = Device::builder().without(Feature::INLINE_UNIFORM_BLOCK).build()?;
    let mut steps = Vec::new();
    let results = recorder.recording().prewarm(&lesser, |step| steps.push((step.done, step.total)));
    let [first, set, overridden, last] = results.try_into().unwrap();
    assert_eq!([stored_by(&lesser, &first?)?, stored_by(&lesser, &last?)?], [1, 4]);
    assert_error(set, &["set: ", "inlineUniformBlock"]);
    assert_error(overridden, &["override: ", "inlineUniformBlock"]);
    assert_eq!(steps, [(1, 4), (2, 4), (3, 4), (4, 4)]);
    Ok(())
}

fn raw_handles_are_named_as_skipped(device: &Device) -> Result {
    let context = device.context();
    let chain = harmless_chain();
    let recorder = context.record();
    with_render_pass(device, |pass| {
        // SAFETY: the pass suits the pipeline, and outlives the build.
        unsafe { triangle(device).name("shadows").render_pass(pass, 0, None) }.build()?;
        Ok(())
    })?;
    // SAFETY: the chain and the flag are valid, and the set layout outlives what is made with it.
    unsafe {
        triangle(device).name("chained").next(&chain, Some(1)).build()?;
        let nameless = PipelineBuilder::from_spirv(device, STORE.words());
        nameless.flags(vk::PipelineCreateFlags::DISABLE_OPTIMIZATION).build()?;

        let info = vk::DescriptorSetLayoutCreateInfo::default();
        let raw = device.raw().create_descriptor_set_layout(&info, None)?;
        let set = context.adopt_set_layout(raw, &info);
        let adopted = store(device, 1).set_layout(1, &set).build()?;
        store(device, 2).name("borrower").layout(adopted.layout()).build()?;
        drop((set, adopted));
        context.trim(0);
        device.raw().destroy_descriptor_set_layout(raw, None);
    }

    let recording = recorder.recording();
    let expected = [
        "shadows has a raw render pass",
        "chained has a `pNext` chain",
        "`main` has create flags",
        "store.comp.spv has a raw layout",
        "borrower has a raw layout",
    ];
    assert_eq!((recording.len(), recording.skipped().len()), (0, expected.len()));
    for (skipped, expected) in recording.skipped().iter().zip(expected) {
        assert!(skipped.contains(expected), "{skipped}");
    }
    Ok(())
}
