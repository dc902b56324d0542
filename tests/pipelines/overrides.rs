//! Each override gives a layout that works.

use ashpipe::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe::{BlockData, Buffer, Device, Enable, Feature, ImageDescription, Overrides, Pipeline};
use ashpipe::{Call, Dispatch, SamplerDescription, ash};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    let array = |test: Test| test.needs(Feature::RUNTIME_DESCRIPTOR_ARRAY);
    vec![
        test!(dynamic_buffers_take_offsets),
        test!(immutable_samplers_come_with_the_layout),
        test!(an_inline_block_lives_in_its_set).needs(Feature::INLINE_UNIFORM_BLOCK),
        test!(descriptors_are_pushed).needs(Enable::Extension(ash::khr::push_descriptor::NAME)),
        test!(wider_stages_let_pipelines_share_a_set),
        array(test!(a_runtime_array_takes_a_count)),
        array(test!(an_array_may_be_partially_bound))
            .needs(Feature::DESCRIPTOR_BINDING_PARTIALLY_BOUND),
        array(test!(a_variable_count_is_what_is_bound))
            .needs(Feature::DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT),
        array(test!(a_descriptor_is_updated_after_bind))
            .needs(Feature::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND),
    ]
}

fn build(device: &Device, name: &str, overrides: Overrides) -> Result<Pipeline> {
    Ok(stages(device, &[name]).overrides(overrides).build()?)
}

/// The two words of `result`, after one workgroup has run.
fn outcome(
    device: &Device,
    pipeline: &Pipeline,
    bind: impl for<'c, 'd> FnOnce(Call<'c, Dispatch<'c, 'd>>) -> Call<'c, Dispatch<'c, 'd>>,
) -> Result<Vec<u32>> {
    let result = device.buffer_from(&[0u32; 2])?;
    device.run(|cmd| bind(cmd.compute(pipeline).bind("result", &result)).dispatch([1, 1, 1]))?;
    Ok(result.read()?)
}

fn inputs(device: &Device) -> Result<[Buffer; 3]> {
    let holding = |value: u32| device.buffer_from(&[value]);
    Ok([holding(10)?, holding(11)?, holding(12)?])
}

fn dynamic_buffers_take_offsets(device: &Device) -> Result {
    let pipeline = build(device, "add.comp", Overrides::new().dynamic("frame").dynamic((1, 0)))?;
    let frames = device.buffer_from(&Vec::from_iter(0..256u32))?;
    let results = device.buffer_from(&[0u32; 128])?;
    device.run(|cmd| {
        cmd.compute(&pipeline)
            .bind("frame", frames.range(..4))
            .bind("result", results.range(..4))
            .offset("frame", 512)
            .offset("result", 256)
            .dispatch([1, 1, 1])
    })?;
    let results = results.read::<u32>()?;
    assert_eq!((results[0], results[256 / 4]), (0, 512 / 4));
    Ok(())
}

fn immutable_samplers_come_with_the_layout(device: &Device) -> Result {
    let map = device.image_from(ImageDescription::new(RGBA, [2, 1]), &[RED, GREEN])?;
    let repeat = SamplerDescription::nearest();
    let clamp = SamplerDescription::nearest().address(vk::SamplerAddressMode::CLAMP_TO_EDGE);
    for (samplers, expected) in [(vec![clamp], [GREEN, GREEN]), (vec![repeat, clamp], [RED, GREEN])]
    {
        let overrides = Overrides::new().immutable_samplers("maps", samplers);
        let pipeline = build(device, "sample.comp", overrides)?;
        let texels = outcome(device, &pipeline, |call| call.bind("maps", [&map, &map]))?;
        assert_eq!(texels, expected.map(u32::from_le_bytes));
    }
    Ok(())
}

fn an_inline_block_lives_in_its_set(device: &Device) -> Result {
    let pipeline = build(device, "add.comp", Overrides::new().inline("Frame"))?;
    let layout = pipeline.layout();
    assert_eq!(layout.sets()[0].description().bindings()[0].ty(), Type::INLINE_UNIFORM_BLOCK);
    let mut frame = BlockData::new(layout.block("frame")?);
    frame.set("value", 42)?;
    assert_eq!(outcome(device, &pipeline, |call| call.bind("frame", &frame))?[0], 42);
    Ok(())
}

fn descriptors_are_pushed(device: &Device) -> Result {
    let pipeline = build(device, "add.comp", Overrides::new().push_descriptors(1))?;
    assert!(pipeline.layout().sets()[1].description().is_push_descriptor());
    let frame = device.buffer_from(&[42u32])?;
    assert_eq!(outcome(device, &pipeline, |call| call.bind("frame", &frame))?[0], 42);
    Ok(())
}

fn wider_stages_let_pipelines_share_a_set(device: &Device) -> Result {
    let of_vertices = painter(device, &["count.vert", "white.frag"])
        .overrides(Overrides::new().stages("Counter", Stages::FRAGMENT))
        .build()?;
    let of_fragments = painter(device, &["cover.vert", "count.frag"])
        .overrides(Overrides::new().all_stages(Stages::VERTEX))
        .build()?;
    assert_eq!(of_vertices.layout().raw(), of_fragments.layout().raw());

    let counter = device.buffer_from(&[0u32])?;
    let set = device.descriptor_set(of_vertices.layout(), 0).bind("Counter", &counter).build()?;
    paint(device, |pass| triangle(pass.graphics(&of_fragments).set(&set)))?;
    assert_eq!(counter.read::<u32>()?, [16]);
    Ok(())
}

fn a_runtime_array_takes_a_count(device: &Device) -> Result {
    assert_error(stages(device, &["array.comp"]).build(), &["`inputs`", "needs a count"]);
    let inputs = inputs(device)?;
    for overrides in [Overrides::new().count("inputs", 3), Overrides::new().default_count(3)] {
        let pipeline = build(device, "array.comp", overrides)?;
        let read = outcome(device, &pipeline, |call| call.bind("inputs", &inputs).push("index", 2));
        assert_eq!(read?[0], 12);
    }
    Ok(())
}

fn an_array_may_be_partially_bound(device: &Device) -> Result {
    let overrides = Overrides::new().count("inputs", 16).partially_bound("inputs");
    let pipeline = build(device, "array.comp", overrides)?;
    let input = device.buffer_from(&[7u32])?;
    let read =
        outcome(device, &pipeline, |call| call.bind_element("inputs", 9, &input).push("index", 9));
    assert_eq!(read?[0], 7);
    Ok(())
}

fn a_variable_count_is_what_is_bound(device: &Device) -> Result {
    let overrides = Overrides::new().count("inputs", 16).variable_count("inputs");
    let pipeline = build(device, "array.comp", overrides)?;
    let inputs = inputs(device)?;
    let read = outcome(device, &pipeline, |call| call.bind("inputs", &inputs).push("index", 1));
    assert_eq!(read?[0], 11);
    Ok(())
}

fn a_descriptor_is_updated_after_bind(device: &Device) -> Result {
    let overrides = Overrides::new().count("inputs", 1).update_after_bind("inputs");
    let pipeline = build(device, "array.comp", overrides)?;
    let raw = device.raw();
    let layout = pipeline.layout();
    let [result, early, late] = inputs(device)?;
    let set =
        device.descriptor_set(layout, 0).bind("result", &result).bind("inputs", &early).build()?;
    let late_info = [vk::DescriptorBufferInfo::default().buffer(late.raw()).range(vk::WHOLE_SIZE)];
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set.raw())
        .dst_binding(1)
        .descriptor_type(Type::STORAGE_BUFFER)
        .buffer_info(&late_info);

    // SAFETY: all that the shader uses is bound, and outlives the commands.
    device.run(|cmd| unsafe {
        cmd.prepare_buffer(&late, vk::PipelineStageFlags2::COMPUTE_SHADER, ashpipe::Access::READ)?;
        cmd.prepare_buffer(
            &result,
            vk::PipelineStageFlags2::COMPUTE_SHADER,
            ashpipe::Access::WRITE,
        )?;
        let commands = cmd.raw();
        let point = pipeline.bind_point();
        raw.cmd_bind_pipeline(commands, point, pipeline.raw());
        raw.cmd_bind_descriptor_sets(commands, point, layout.raw(), 0, &[set.raw()], &[]);
        raw.cmd_push_constants(commands, layout.raw(), Stages::COMPUTE, 0, &[0; 4]);
        raw.cmd_dispatch(commands, 1, 1, 1);
        raw.update_descriptor_sets(&[write], &[]);
        Ok(())
    })?;
    assert_eq!(result.read::<u32>()?, late.read::<u32>()?);
    Ok(())
}
