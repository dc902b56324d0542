//! Raw commands among ashpipe's, and checked writes for resources made with ash alone.

use ashpipe::layout::{Descriptor, DescriptorWrites, PushConstants};
use ashpipe::vk::{self, PipelineStageFlags2 as Stages};
use ashpipe::{Device, Target};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{ALIGNED, Kit, compute};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(prepared_raw_commands_are_ordered),
        test!(raw_commands_inside_a_pass),
        test!(named_writes_need_no_allocator),
    ]
}

fn prepared_raw_commands_are_ordered(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(0)?;
    let buffer = kit.buffer(0)?;
    let sum = kit.buffer(0)?;
    let source = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .layer_count(1);
    let region = vk::BufferImageCopy::default()
        .image_subresource(layers)
        .image_extent(vk::Extent3D { width: 4, height: 4, depth: 1 });
    device.run(|cmd| {
        cmd.clear(&image, [6u32; 4])?;
        kit.add(cmd, &sum, &buffer, 0)?;
        // SAFETY: the region is the whole of both, and they are prepared for the copy.
        unsafe {
            cmd.prepare_image(&image, Stages::COPY, ashpipe::Access::READ, source)?;
            cmd.prepare_buffer(&buffer, Stages::COPY, ashpipe::Access::WRITE)?;
            device.raw().cmd_copy_image_to_buffer(
                cmd.raw(),
                image.raw(),
                source,
                buffer.raw(),
                &[region],
            );
            // The recorder must not take its own pipeline to be still bound.
            device.raw().cmd_bind_pipeline(cmd.raw(), kit.blend.bind_point(), kit.blend.raw());
        }
        kit.add(cmd, &sum, &buffer, 1)
    })?;
    assert_eq!(sum.read::<u32>()?, [7; 16]);
    Ok(())
}

fn raw_commands_inside_a_pass(device: &Device) -> Result {
    let image = Kit::new(device)?.image(0)?;
    let value = vk::ClearValue { color: vk::ClearColorValue { uint32: [2; 4] } };
    let clear =
        vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR).clear_value(value);
    let top =
        vk::ClearRect::default().rect(vk::Extent2D { width: 4, height: 1 }.into()).layer_count(1);
    device.run(|cmd| {
        cmd.render(&[Target::clear(&image, [1u32; 4])], |pass| {
            // SAFETY: the rectangle lies within the pass's only target.
            unsafe { device.raw().cmd_clear_attachments(pass.raw()?, &[clear], &[top]) };
            Ok(())
        })
    })?;
    assert_eq!(image.read::<[u32; 4]>()?, [[2; 4], [1; 4], [1; 4], [1; 4]]);
    Ok(())
}

fn named_writes_need_no_allocator(device: &Device) -> Result {
    let raw = device.raw();
    let pipeline = compute(device, "add.comp")?;
    let readback = device.buffer(4)?;
    let layout = pipeline.layout();
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER
        | vk::BufferUsageFlags::TRANSFER_SRC
        | vk::BufferUsageFlags::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default().size(2 * ALIGNED).usage(usage);
    let set_layouts: Vec<_> = layout.sets().iter().map(|set| set.raw()).collect();
    let sizes: Vec<_> =
        layout.sets().iter().flat_map(|set| set.description().pool_sizes()).collect();
    let everything = [vk::MemoryBarrier2::default()
        .src_stage_mask(Stages::ALL_COMMANDS)
        .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
        .dst_stage_mask(Stages::ALL_COMMANDS)
        .dst_access_mask(vk::AccessFlags2::MEMORY_READ)];
    let barrier = vk::DependencyInfo::default().memory_barriers(&everything);

    // SAFETY: each object is made from a valid info, and destroyed once the commands are done.
    unsafe {
        let buffer = raw.create_buffer(&info, None)?;
        let needs = raw.get_buffer_memory_requirements(buffer);
        let allocation = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(needs.memory_type_bits.trailing_zeros());
        let memory = raw.allocate_memory(&allocation, None)?;
        raw.bind_buffer_memory(buffer, memory, 0)?;
        let pool = raw.create_descriptor_pool(
            &vk::DescriptorPoolCreateInfo::default().max_sets(2).pool_sizes(&sizes),
            None,
        )?;
        let sets = raw.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&set_layouts),
        )?;

        let bytes = |range| Descriptor::buffer(buffer, &info, range);
        let mut writes = DescriptorWrites::new(layout);
        let mut constants = PushConstants::new(layout);
        assert_error(writes.bind("summ", bytes(0..4)), &["did you mean `sum`"]);
        assert_error(writes.bind("sum", bytes(0..1000)), &["`sum`", "of a buffer that has 512"]);
        assert_error(
            writes.bind("sum", Descriptor::inline(&[0; 4])),
            &["`sum`", "is given inline bytes"],
        );
        assert_error(writes.update(1, sets[1]), &["`source`", "is not bound"]);
        assert_error(constants.check_complete(), &["`amount`", "is not set"]);
        writes.bind("sum", bytes(0..4))?.bind("source", bytes(ALIGNED..ALIGNED + 4))?;
        writes.update(0, sets[0])?;
        writes.update(1, sets[1])?;
        constants.set("amount", 2)?;

        device.run(|cmd| {
            cmd.prepare_buffer(&readback, Stages::COPY, ashpipe::Access::WRITE)?;
            let commands = cmd.raw();
            raw.cmd_fill_buffer(commands, buffer, ALIGNED, 4, 40);
            raw.cmd_pipeline_barrier2(commands, &barrier);
            raw.cmd_bind_pipeline(commands, pipeline.bind_point(), pipeline.raw());
            raw.cmd_bind_descriptor_sets(
                commands,
                pipeline.bind_point(),
                layout.raw(),
                0,
                &sets,
                &[],
            );
            constants.record(commands)?;
            raw.cmd_dispatch(commands, 1, 1, 1);
            raw.cmd_pipeline_barrier2(commands, &barrier);
            raw.cmd_copy_buffer(
                commands,
                buffer,
                readback.raw(),
                &[vk::BufferCopy::default().size(4)],
            );
            Ok(())
        })?;
        raw.destroy_descriptor_pool(pool, None);
        raw.destroy_buffer(buffer, None);
        raw.free_memory(memory, None);
    }
    assert_eq!(readback.read::<u32>()?, [42]);
    Ok(())
}
