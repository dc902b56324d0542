//! Choosing and creating a device.

use ashpipe::{
    BuildError, Context, Device, Enable, Error, Feature, Pipeline, PipelineBuilder, Requirement,
    Requirements, vk,
};
use devicekit::{Result, Test, assert_error, shader, test};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(is_chosen_by_name_or_number),
        test!(is_chosen_by_what_shaders_need),
        test!(features_can_be_left_off),
        test!(extra_queues_are_given_or_refused),
        test!(validation_messages_are_collected),
        test!(any_order_of_dropping_is_valid),
        test!(handles_and_errors_cross_threads),
    ]
}

fn is_chosen_by_name_or_number(_: &Device) -> Result {
    let best = Device::builder().list()?[0].name().to_owned();
    assert_eq!(Device::builder().choose("0").build()?.name(), best);
    assert_eq!(Device::builder().choose(best.to_uppercase()).build()?.name(), best);
    assert_error(Device::builder().choose("abacus").build(), &[&best, "not the chosen `abacus`"]);
    Ok(())
}

fn is_chosen_by_what_shaders_need(_: &Device) -> Result {
    let vertex = shader("triangle.vert");
    let fragment = shader("triangle.frag");
    let builder = PipelineBuilder::without_context(&vertex)
        .stage(&fragment)
        .color_target(vk::Format::R8G8B8A8_UNORM);
    assert_error(builder.build(), &["no context"]);
    let device = Device::builder()
        .without(Feature::DYNAMIC_RENDERING)
        .require(&builder.requirements()?)
        .build()?;
    assert_eq!(
        builder.with_context(&device).build()?.bind_point(),
        vk::PipelineBindPoint::GRAPHICS
    );

    let impossible = Requirements::from_iter([Requirement::new(
        "time travel",
        [Enable::Extension(c"VK_EXT_none")],
    )]);
    assert_error(
        Device::builder().require(&impossible).build(),
        &["lacks extension VK_EXT_none, for time travel"],
    );
    assert_error(
        Device::builder().extension(c"VK_EXT_none").build(),
        &["lacks extension VK_EXT_none"],
    );
    Ok(())
}

fn features_can_be_left_off(device: &Device) -> Result {
    let is_robust =
        |device: &Device| device.context().abilities().has(Feature::ROBUST_BUFFER_ACCESS);
    assert!(is_robust(device));
    assert!(!is_robust(&Device::builder().robust_buffer_access(false).build()?));
    Ok(())
}

fn extra_queues_are_given_or_refused(device: &Device) -> Result {
    // SAFETY: the physical device is this instance's.
    let families = unsafe {
        device.instance().get_physical_device_queue_family_properties(device.physical_device())
    };
    let computes =
        families.iter().filter(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
    let spare = computes.map(|family| family.queue_count as usize).sum::<usize>() - 1;
    let all = (0..spare).fold(Device::builder().choose(device.name()), |builder, _| {
        builder.extra_queue(vk::QueueFlags::COMPUTE)
    });
    assert_eq!(all.build()?.extra_queues().len(), spare);
    assert_error(all.extra_queue(vk::QueueFlags::COMPUTE).build(), &["no queue left for COMPUTE"]);
    Ok(())
}

/// This also shows that the other tests would hear of a hazard.
fn validation_messages_are_collected(device: &Device) -> Result {
    let buffer = device.buffer(64)?;
    device.run(|cmd| {
        // SAFETY: two unordered writes of one value are a hazard to the layer, and harmless.
        (0..2).for_each(|_| unsafe {
            device.raw().cmd_fill_buffer(cmd.raw(), buffer.raw(), 0, 64, 7)
        });
        Ok(())
    })?;
    let messages = device.messages().take();
    assert!(
        messages.iter().any(|message| message.is_error && message.id.contains("WRITE-AFTER-WRITE")),
        "{messages:?}"
    );
    Ok(())
}

fn any_order_of_dropping_is_valid(_: &Device) -> Result {
    for first in 0..3 {
        let device = Device::builder().validation(true).build()?;
        let pipeline = PipelineBuilder::from_spirv(&device, &shader("saxpy.comp")).build()?;
        let buffer = device.buffer(4096)?;
        let messages = device.messages();
        device.submit(|cmd| {
            cmd.compute(&pipeline)
                .bind("x", &buffer)
                .bind("y", &buffer)
                .push("a", 1)
                .dispatch([8, 1, 1])
        })?;
        let mut all: Vec<Box<dyn Send>> =
            vec![Box::new(device), Box::new(pipeline), Box::new(buffer)];
        all.rotate_left(first);
        drop(all);
        assert_eq!(messages.take(), []);
    }
    Ok(())
}

fn handles_and_errors_cross_threads(device: &Device) -> Result {
    fn is_shared<T: Clone + Send + Sync>() {}
    fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    is_shared::<(Device, Context, Pipeline, PipelineBuilder, ashpipe::Image, ashpipe::DescriptorSet)>(
    );
    is_error::<Error>();
    is_error::<BuildError>();

    let buffer = device.buffer_from(&[7u32])?;
    assert_eq!(
        std::thread::spawn(move || buffer.read::<u32>()).join().expect("the thread ends")?,
        [7]
    );
    Ok(())
}
