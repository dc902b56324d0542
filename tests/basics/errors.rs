//! What a newcomer meets when something is wrong.

use ashpipe::layout::{Descriptor, DescriptorWrites};
use ashpipe::{
    BufferDescription, Device, Error, ImageDescription, PipelineBuilder, Target, spec, vk,
};
use devicekit::{Result, Test, assert_error, shader, test};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(main_prints_the_message),
        test!(a_recording_can_fail_with_any_error),
        test!(errors_name_buffers_and_list_variables).unvalidated(),
        test!(indices_are_never_ignored).unvalidated(),
        test!(raw_writes_take_whole_sizes_but_no_absent_set).unvalidated(),
    ]
}

fn main_prints_the_message(device: &Device) -> Result {
    let built = PipelineBuilder::from_spirv(device, &shader("saxpy.comp"))
        .specialize(spec! { "BAIS" => 1 })
        .build();
    assert_error(
        built.map_err(|error| format!("{:?}", Error::from(error))),
        &["did you mean `BIAS`"],
    );
    Ok(())
}

fn a_recording_can_fail_with_any_error(device: &Device) -> Result {
    let buffer = device.buffer_from(&[1u32])?;
    let outcome =
        device.run(|cmd| cmd.fill(&buffer, 2).and(Err::<(), _>(Error::other("out of tea"))));
    assert_error(outcome, &["out of tea"]);
    assert_eq!(device.run(|_| Ok(buffer.size()))?, 4);
    assert_eq!(buffer.read::<u32>()?, [1]);
    Ok(())
}

fn errors_name_buffers_and_list_variables(device: &Device) -> Result {
    let buffer = device.buffer_with(BufferDescription::new(12).name("weights"), &[7u32])?;
    assert_eq!(buffer.read::<u32>()?, [7, 0, 0]);
    assert_error(buffer.write(12, &[0u8]), &["buffer `weights`, which has 12"]);

    let pipeline = PipelineBuilder::from_spirv(device, &shader("saxpy.comp")).build()?;
    let outcome =
        device.run(|cmd| cmd.compute(&pipeline).bind("weights", &buffer).dispatch([1; 3]));
    assert_error(
        outcome,
        &["named `weights` in pipeline `saxpy.comp.spv`; declared: ", "`x`, `y`"],
    );
    Ok(())
}

fn indices_are_never_ignored(device: &Device) -> Result {
    let image = device.image(ImageDescription::new(vk::Format::R8G8B8A8_UNORM, [1, 1]))?;
    let pipeline = PipelineBuilder::from_spirv(device, &shader("triangle.vert"))
        .stage(&shader("triangle.frag"))
        .color_target(image.format())
        .build()?;
    let buffer = device.buffer(60)?;
    let outcome = device.run(|cmd| {
        cmd.render(&[Target::keep(&image)], |pass| {
            pass.graphics(&pipeline)
                .vertices(&buffer)
                .indices(&buffer, vk::IndexType::UINT16)
                .draw(0..3, 0..1)
        })
    });
    assert_error(outcome, &["`draw_indexed`"]);
    Ok(())
}

fn raw_writes_take_whole_sizes_but_no_absent_set(device: &Device) -> Result {
    let pipeline = PipelineBuilder::from_spirv(device, &shader("saxpy.comp")).build()?;
    let buffer = device.buffer(64)?;
    let info = vk::BufferCreateInfo::default().size(buffer.size()).usage(buffer.usage());
    // SAFETY: the buffer has this size and usage.
    let whole = unsafe { Descriptor::buffer(buffer.raw(), &info, 0..vk::WHOLE_SIZE) };
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes.bind("x", whole.clone())?.bind_element("y", 0, whole)?.check_complete(0)?;
    assert_error(writes.check_complete(3), &["set 3 is not in the layout, which has 1"]);
    Ok(())
}
