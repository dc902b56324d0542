//! Layouts that pipelines share: a family's, pinned ones and adopted ones.

use ashpipe::layout::{BindingDescription, LayoutDescription, SetDescription};
use ashpipe::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe::{Abilities, Device, Overrides, Pipeline};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{stages, white};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_family_binds_its_sets_once),
        test!(a_pinned_set_layout_is_used_and_checked),
        test!(a_pinned_pipeline_layout_is_used_and_checked),
        test!(adopted_layouts_are_used_and_left_alone),
        test!(an_adopted_layout_counts_toward_a_fragment_stages_resources)
            .needs_that("a limit on resources that images can exceed", images_can_exceed_resources),
        test!(a_layout_of_another_device_is_refused),
    ]
}

fn set_of(ty: Type) -> SetDescription {
    SetDescription::new([BindingDescription::new(0, ty, 1, Stages::ALL)])
}

/// Runs `add.comp`.
fn assert_adds(device: &Device, pipeline: &Pipeline) -> Result {
    let frame = device.buffer_from(&[2u32])?;
    let result = device.buffer_from(&[3u32])?;
    device.run(|cmd| {
        cmd.compute(pipeline).bind("frame", &frame).bind("result", &result).dispatch([1, 1, 1])
    })?;
    assert_eq!(result.read::<u32>()?, [5]);
    Ok(())
}

fn a_family_binds_its_sets_once(device: &Device) -> Result {
    let members = [stages(device, &["add.comp"]), stages(device, &["scale.comp"])];
    let apart = [members[0].build()?, members[1].build()?];
    assert_eq!(
        apart[0].layout().description().compatibility(apart[1].layout().description()).sets,
        0
    );

    let family = device.context().family_layout(&members, &Overrides::new())?;
    let [add, scale] = members.map(|member| member.layout(&family).build());
    let pipelines = [add?, scale?];
    let holding = |value: u32| device.buffer_from(&[value]);
    let frame = holding(2)?;
    let factor = holding(10)?;
    let result = holding(3)?;
    let sets = [
        device.descriptor_set(&family, 0).bind("frame", &frame).bind("scale", &factor).build()?,
        device.descriptor_set(&family, 1).bind("result", &result).build()?,
    ];

    let raw = device.raw();
    let point = vk::PipelineBindPoint::COMPUTE;
    // SAFETY: all that the shaders use is bound, and outlives the commands.
    device.run(|cmd| unsafe {
        let sets = sets.each_ref().map(|set| set.raw());
        raw.cmd_bind_descriptor_sets(cmd.raw(), point, family.raw(), 0, &sets, &[]);
        raw.cmd_push_constants(cmd.raw(), family.raw(), Stages::COMPUTE, 0, &7u32.to_ne_bytes());
        for pipeline in &pipelines {
            cmd.prepare_buffer(
                &result,
                vk::PipelineStageFlags2::COMPUTE_SHADER,
                ashpipe::Access::WRITE,
            )?;
            raw.cmd_bind_pipeline(cmd.raw(), point, pipeline.raw());
            raw.cmd_dispatch(cmd.raw(), 1, 1, 1);
        }
        Ok(())
    })?;
    assert_eq!(result.read::<u32>()?, [(3 + 2) * 10 + 7]);
    Ok(())
}

fn a_pinned_set_layout_is_used_and_checked(device: &Device) -> Result {
    let uniform = device.context().set_layout(&set_of(Type::UNIFORM_BUFFER))?;
    let pipeline = stages(device, &["add.comp"]).set_layout(0, &uniform).build()?;
    assert_eq!(pipeline.layout().sets()[0].raw(), uniform.raw());
    assert_error(
        stages(device, &["add.comp"]).set_layout(1, &uniform).build(),
        &["does not suit `result` (set 1, binding 0)", "it has UNIFORM_BUFFER there"],
    );
    assert_adds(device, &pipeline)
}

fn a_pinned_pipeline_layout_is_used_and_checked(device: &Device) -> Result {
    let sets = [Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER].map(set_of);
    let layout = device.context().pipeline_layout(&LayoutDescription::new(sets, &[]))?;
    let pipeline = stages(device, &["add.comp"]).layout(&layout).build()?;
    assert_eq!(pipeline.layout().raw(), layout.raw());
    assert_error(
        stages(device, &["scale.comp"]).layout(&layout).build(),
        &["`scale` (set 0, binding 1)", "no such binding", "no range of bytes 0..4 for compute"],
    );
    assert_adds(device, &pipeline)
}

fn adopted_layouts_are_used_and_left_alone(device: &Device) -> Result {
    let raw = device.raw();
    let context = device.context();
    // SAFETY: each layout is adopted with the info that it was made from, and is destroyed after
    // all that was made with it.
    unsafe {
        let mut sets = Vec::new();
        for ty in [Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER] {
            let bindings = set_of(ty).raw_bindings();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            sets.push(
                context.adopt_set_layout(raw.create_descriptor_set_layout(&info, None)?, &info),
            );
        }
        let raw_sets: Vec<_> = sets.iter().map(|set| set.raw()).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&raw_sets);
        let raw_layout = raw.create_pipeline_layout(&info, None)?;
        {
            let layout = context.adopt_pipeline_layout(raw_layout, &sets, &[]);
            let whole = stages(device, &["add.comp"]).layout(&layout).build()?;
            let part = stages(device, &["add.comp"]).set_layout(1, &sets[1]).build()?;
            assert_eq!(whole.layout().raw(), raw_layout);
            assert_eq!(part.layout().sets()[1].raw(), raw_sets[1]);
            assert_adds(device, &whole)?;
            assert_adds(device, &part)?;
            let unsuited = stages(device, &["scale.comp"]).layout(&layout).build();
            assert_error(unsuited, &["does not suit `scale`"]);
        }
        drop(sets);
        device.context().trim(0);
        // Had ashpipe destroyed them, the validation layer would object here.
        raw.destroy_pipeline_layout(raw_layout, None);
        raw_sets.into_iter().for_each(|set| raw.destroy_descriptor_set_layout(set, None));
    }
    Ok(())
}

fn images_can_exceed_resources(abilities: &Abilities) -> bool {
    let limits = abilities.limits();
    limits.max_per_stage_descriptor_sampled_images == limits.max_per_stage_resources
}

/// That limit is a rule of pipelines, so a layout that breaks it can be created.
fn an_adopted_layout_counts_toward_a_fragment_stages_resources(device: &Device) -> Result {
    let raw = device.raw();
    let context = device.context();
    let most = context.abilities().limits().max_per_stage_resources;
    let set = SetDescription::new([
        BindingDescription::new(0, Type::SAMPLED_IMAGE, most, Stages::FRAGMENT),
        BindingDescription::new(1, Type::STORAGE_IMAGE, 1, Stages::FRAGMENT),
    ]);
    let bindings = set.raw_bindings();
    let set_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: each layout is adopted with the info that it was made from, and is destroyed after
    // the build has failed.
    unsafe {
        let raw_sets = [raw.create_descriptor_set_layout(&set_info, None)?];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&raw_sets);
        let raw_layout = raw.create_pipeline_layout(&info, None)?;
        {
            let sets = [context.adopt_set_layout(raw_sets[0], &set_info)];
            let layout = context.adopt_pipeline_layout(raw_layout, &sets, &[]);
            assert_error(white(device).layout(&layout).build(), &["maxPerStageResources"]);
        }
        raw.destroy_pipeline_layout(raw_layout, None);
        raw.destroy_descriptor_set_layout(raw_sets[0], None);
    }
    Ok(())
}

fn a_layout_of_another_device_is_refused(device: &Device) -> Result {
    let other = Device::new()?;
    let foreign = stages(&other, &["add.comp"]).build()?;
    let builder = stages(device, &["add.comp"]);
    assert_error(builder.clone().layout(foreign.layout()).build(), &["another device"]);
    assert_error(builder.set_layout(0, &foreign.layout().sets()[0]).build(), &["another device"]);
    Ok(())
}
