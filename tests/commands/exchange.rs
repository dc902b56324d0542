//! Buffers, images and semaphores that are shared with code on plain ash.

use std::sync::Arc;

use ashpipe::vk::{
    self, BufferUsageFlags, Format, ImageLayout as Layout, ImageUsageFlags as Usage,
};
use ashpipe::{Buffer, BufferDescription, Device, Feature, Image, Memory, Overrides, Target};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::{Gate, Kit, Streamed};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(an_imported_buffer_is_used_and_left_alive),
        test!(an_owner_is_dropped_before_the_device).unvalidated(),
        test!(an_imported_buffer_has_only_its_own_usage).unvalidated(),
        test!(an_image_goes_back_and_forth_in_its_owners_layouts),
        test!(an_imported_image_keeps_its_contents_and_formats),
        Streamed::allow(test!(an_entry_of_a_table_goes_away_and_comes_back)),
        test!(ownership_is_transferred).intercepted(),
        test!(what_is_released_is_refused_until_it_is_acquired).intercepted(),
        Gate::allow(test!(a_submission_waits_for_semaphores_and_signals_them)),
        test!(bad_exchanges_are_refused).unvalidated(),
    ]
}

/// What the other code has made. Dropping it destroys that.
struct Made {
    buffer: vk::Buffer,
    image: vk::Image,
    memory: vk::DeviceMemory,
    device: ashpipe::ash::Device,
}

impl Made {
    fn new(
        device: &Device,
        buffer: vk::Buffer,
        image: vk::Image,
        needs: vk::MemoryRequirements,
    ) -> Result<Arc<Self>> {
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(needs.memory_type_bits.trailing_zeros());
        // SAFETY: the type is one that the object can have.
        let memory = unsafe { device.raw().allocate_memory(&info, None) }?;
        Ok(Arc::new(Self { buffer, image, memory, device: device.raw().clone() }))
    }

    fn buffer(device: &Device, usage: BufferUsageFlags) -> Result<(Arc<Self>, Buffer)> {
        let info = vk::BufferCreateInfo::default().size(64).usage(usage);
        // SAFETY: the buffer is made from this info, is given memory, and lives as long as `made`.
        unsafe {
            let raw = device.raw().create_buffer(&info, None)?;
            let made = Self::new(
                device,
                raw,
                vk::Image::null(),
                device.raw().get_buffer_memory_requirements(raw),
            )?;
            device.raw().bind_buffer_memory(raw, made.memory, 0)?;
            Ok((made.clone(), device.import_buffer(raw, &info, made)))
        }
    }

    fn image(device: &Device, info: &vk::ImageCreateInfo) -> Result<Arc<Self>> {
        // SAFETY: each test's info is valid, and the image is given memory that suits it.
        unsafe {
            let raw = device.raw().create_image(info, None)?;
            let made = Self::new(
                device,
                vk::Buffer::null(),
                raw,
                device.raw().get_image_memory_requirements(raw),
            )?;
            device.raw().bind_image_memory(raw, made.memory, 0)?;
            Ok(made)
        }
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        // SAFETY: the GPU is done with them, or else the layer will say so.
        unsafe {
            self.device.destroy_buffer(self.buffer, None);
            self.device.destroy_image(self.image, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

/// Like a [`Kit`]'s images.
fn image_info<'a>() -> vk::ImageCreateInfo<'a> {
    vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(Format::R32_UINT)
        .extent(vk::Extent3D { width: 4, height: 4, depth: 1 })
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
}

fn imported(device: &Device, info: &vk::ImageCreateInfo) -> Result<Image> {
    let made = Made::image(device, info)?;
    // SAFETY: it has just been made from this info.
    Ok(unsafe { device.import_image(made.image, info, Layout::UNDEFINED, made) }?)
}

/// Fills `image` with `word` as other code would, on the same queue. It finds the image in `layout`,
/// and leaves it in `TRANSFER_DST_OPTIMAL`.
fn fill_from_outside(device: &Device, image: vk::Image, layout: Layout, word: u32) -> Result {
    let range = vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(1);
    let barriers = [vk::ImageMemoryBarrier2::default()
        .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
        .dst_stage_mask(vk::PipelineStageFlags2::CLEAR)
        .dst_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
        .old_layout(layout)
        .new_layout(Layout::TRANSFER_DST_OPTIMAL)
        .image(image)
        .subresource_range(range)];
    let value = vk::ClearColorValue { uint32: [word; 4] };
    // ashpipe does not know what this submission uses.
    device.submit(|cmd| {
        // SAFETY: the image is in `layout`, and the test keeps it until the device is idle.
        unsafe {
            device.raw().cmd_pipeline_barrier2(
                cmd.raw(),
                &vk::DependencyInfo::default().image_memory_barriers(&barriers),
            );
            device.raw().cmd_clear_color_image(
                cmd.raw(),
                image,
                Layout::TRANSFER_DST_OPTIMAL,
                &value,
                &[range],
            );
        }
        Ok(())
    })?;
    Ok(())
}

fn an_imported_buffer_is_used_and_left_alive(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let usage = BufferUsageFlags::STORAGE_BUFFER
        | BufferUsageFlags::TRANSFER_SRC
        | BufferUsageFlags::TRANSFER_DST;
    let (made, buffer) = Made::buffer(device, usage)?;
    // A write is not lost with the last handle to the buffer, as it may be for one of ashpipe's own.
    buffer.write(0, &[5u32; 16])?;
    drop(buffer);
    device.wait_idle()?;
    assert_eq!(Arc::strong_count(&made), 1);

    // SAFETY: `made` outlives it.
    let again = unsafe {
        device.import_buffer(
            made.buffer,
            &vk::BufferCreateInfo::default().size(64).usage(usage),
            (),
        )
    };
    let sum = kit.buffer(0)?;
    device.run(|cmd| kit.add(cmd, &sum, &again, 1))?;
    assert_eq!([again.read::<u32>()?, sum.read()?], [[5; 16], [6; 16]]);
    Ok(())
}

fn an_owner_is_dropped_before_the_device(_: &Device) -> Result {
    let device = Device::builder().validation(true).build()?;
    let messages = device.messages();
    let (_, buffer) = Made::buffer(&device, BufferUsageFlags::UNIFORM_TEXEL_BUFFER)?;
    let texels = buffer.texels(Format::R32_UINT)?;
    drop((buffer, device));
    drop(texels);
    assert_eq!(messages.take(), []);
    Ok(())
}

fn an_imported_buffer_has_only_its_own_usage(device: &Device) -> Result {
    let (_, buffer) = Made::buffer(device, BufferUsageFlags::STORAGE_BUFFER)?;
    let own = device.buffer(64)?;
    let image = Kit::new(device)?.image(0)?;
    let [source, destination] = [&["needs TRANSFER_SRC usage"], &["needs TRANSFER_DST usage"]];
    assert_error(buffer.read::<u8>(), source);
    assert_error(buffer.write(0, &[0u8]), destination);
    assert_error(buffer.range(..).map(|_: &[u8]| ()), &["Upload"]);
    device.run(|cmd| {
        assert_error(cmd.copy_buffer(&buffer, &own), source);
        assert_error(cmd.copy_buffer_to_image(&buffer, &image), source);
        assert_error(cmd.copy_buffer(&own, &buffer), destination);
        assert_error(cmd.copy_image_to_buffer(&image, &buffer), destination);
        assert_error(cmd.fill(&buffer, 0), destination);
        assert_error(cmd.write(&buffer, 0, &[0u32]), destination);
        Ok(())
    })?;
    Ok(())
}

/// The layer objects to any layout that is not the one that the next user expects.
fn an_image_goes_back_and_forth_in_its_owners_layouts(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = imported(device, &image_info())?;
    let source = kit.buffer(1)?;
    let results = [kit.image(0)?, kit.image(0)?];
    let mut layout = Layout::UNDEFINED;
    for (word, result) in [8, 16].into_iter().zip(&results) {
        fill_from_outside(device, image.raw(), layout, word)?;
        layout = Layout::COLOR_ATTACHMENT_OPTIMAL;
        device.submit(|cmd| {
            // SAFETY: the image can be a target, and the other code's work is on this queue.
            unsafe { cmd.release_image(&image, layout, None) }?;
            cmd.render(&[Target::keep(result)], |pass| kit.mix(pass, &image, &source))?;
            // SAFETY: the other code has just left it in this layout.
            unsafe { cmd.acquire_image(&image, Layout::TRANSFER_DST_OPTIMAL, None) }
        })?;
    }
    assert_eq!([results[0].read::<u32>()?, results[1].read()?], [[9; 16], [17; 16]]);
    Ok(())
}

fn an_imported_image_keeps_its_contents_and_formats(device: &Device) -> Result {
    let formats = [Format::R32_UINT, Format::R8G8B8A8_UNORM];
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    let info = image_info().flags(vk::ImageCreateFlags::MUTABLE_FORMAT).push_next(&mut list);
    let made = Made::image(device, &info)?;
    fill_from_outside(device, made.image, Layout::UNDEFINED, 7)?;
    device.wait_idle()?;
    // SAFETY: it was made from this info, and has been left in this layout.
    let image =
        unsafe { device.import_image(made.image, &info, Layout::TRANSFER_DST_OPTIMAL, made) }?;
    assert_eq!(image.with_format(formats[1])?.read::<u32>()?, [7; 16]);
    assert_error(image.with_format(Format::R32_SFLOAT), &["cannot be viewed as R32_SFLOAT"]);

    let linear = imported(
        device,
        &image_info()
            .tiling(vk::ImageTiling::LINEAR)
            .usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST),
    )?;
    device.run(|cmd| cmd.copy_image(&image, &linear))?;
    assert_eq!(linear.read::<u32>()?, [7; 16]);
    Ok(())
}

fn an_entry_of_a_table_goes_away_and_comes_back(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let streamed =
        Streamed::new(device, &Overrides::new().table("pictures", 4).table("sources", 4))?;
    let table = device.descriptor_set(&streamed.layout, 0).build_table()?;
    let image = kit.image(2)?;
    table.add("pictures", (&image, &kit.sampler))?;
    table.add("sources", kit.buffer(1)?)?;
    let result = kit.image(0)?;
    let draw = |cmd: &mut ashpipe::Commands| {
        cmd.render(&[Target::keep(&result)], |pass| {
            pass.graphics(&streamed.draw).table(&table).push_all(&[0u32; 2]).draw(0..3, 0..1)
        })
    };
    device.submit(draw)?;
    // SAFETY: any image can have this layout, and the other code's work is on this queue.
    device.submit(|cmd| unsafe { cmd.release_image(&image, Layout::GENERAL, None) })?;
    assert_error(device.submit(draw), &["has been released"]);
    fill_from_outside(device, image.raw(), Layout::GENERAL, 8)?;
    device.submit(|cmd| {
        // SAFETY: the other code has just left it in this layout.
        unsafe { cmd.acquire_image(&image, Layout::TRANSFER_DST_OPTIMAL, None) }?;
        draw(cmd)
    })?;
    assert_eq!(result.read::<u32>()?, [9; 16]);
    Ok(())
}

fn ownership_is_transferred(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(3)?;
    let buffer =
        device.buffer_with(BufferDescription::default().memory(Memory::Download), &[4u32; 16])?;
    let own = device.queue_family();
    let other = vk::QUEUE_FAMILY_EXTERNAL;
    for family in [own, other] {
        // SAFETY: lavapipe has only this one family, and nothing is done with them in between.
        unsafe {
            device.run(|cmd| {
                cmd.release_image(&image, Layout::GENERAL, Some(family))?;
                cmd.release_buffer(&buffer, Some(family))
            })?;
            device.run(|cmd| {
                cmd.acquire_image(&image, Layout::GENERAL, Some(family))?;
                cmd.acquire_buffer(&buffer, Some(family))
            })?;
        }
    }
    let transfers = driver::with(|driver| driver.transfers.clone());
    let to_host =
        |[_, after]: &[vk::PipelineStageFlags2; 2]| after.contains(vk::PipelineStageFlags2::HOST);
    assert!(
        driver::with(|driver| driver.barriers.last().is_some_and(to_host)),
        "the buffer is mapped"
    );
    assert_eq!(transfers, [[own, other], [own, other], [other, own], [other, own]]);
    assert_eq!([image.read::<u32>()?, buffer.read()?], [[3; 16], [4; 16]]);
    Ok(())
}

fn what_is_released_is_refused_until_it_is_acquired(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(3)?;
    let buffer = kit.buffer(4)?;
    // SAFETY: any image can have this layout, and no other code uses them.
    device.run(|cmd| unsafe {
        cmd.release_image(&image, Layout::GENERAL, None)?;
        cmd.release_buffer(&buffer, None)
    })?;
    // SAFETY: they are as they were released.
    let acquire = |cmd: &mut ashpipe::Commands| unsafe {
        cmd.acquire_image(&image, Layout::GENERAL, None)?;
        cmd.acquire_buffer(&buffer, None)
    };
    // A submission that fails acquires nothing.
    driver::inject(driver::Failure::of("vkQueueSubmit", vk::Result::ERROR_OUT_OF_HOST_MEMORY));
    assert!(device.run(acquire).is_err());
    driver::recover();

    let released = &["has been released to other code"];
    assert_error(image.read::<u32>(), released);
    assert_error(image.write(&[0u32; 16]), released);
    assert_error(buffer.read::<u32>(), released);
    assert_error(buffer.write(0, &[0u32]), released);
    assert_error(device.run(|cmd| cmd.fill(&buffer, 0)), released);
    device.run(acquire)?;
    assert_error(device.run(acquire), &["has not been released"]);
    assert_eq!([image.read::<u32>()?, buffer.read()?], [[3; 16], [4; 16]]);
    Ok(())
}

fn a_submission_waits_for_semaphores_and_signals_them(device: &Device) -> Result {
    let raw = device.raw();
    let buffer = device.buffer(4)?;
    let mut kind =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    // SAFETY: the device has timelines. Each signal is submitted before its binary wait, the values
    // rise, and the queue is idle before the semaphores go.
    unsafe {
        let timeline = raw.create_semaphore(&info, None)?;
        let binary = raw.create_semaphore(&Default::default(), None)?;
        device.submit(|cmd| cmd.signal(binary, None))?;
        let submission = device.submit(|cmd| {
            cmd.wait_for(binary, None)?;
            cmd.wait_for(timeline, Some(5))?;
            cmd.signal(timeline, Some(9))?;
            cmd.fill(&buffer, 1)
        })?;
        assert!(!submission.wait_timeout(std::time::Duration::from_millis(50))?);
        raw.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(5))?;
        submission.wait()?;
        assert_eq!(raw.get_semaphore_counter_value(timeline)?, 9);
        raw.destroy_semaphore(timeline, None);
        raw.destroy_semaphore(binary, None);
    }
    assert_eq!(buffer.read::<u32>()?, [1]);
    Ok(())
}

fn bad_exchanges_are_refused(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(0)?;
    let buffer = kit.buffer(0)?;
    let null = vk::Semaphore::null();
    let binary_only = Device::builder().without(Feature::TIMELINE_SEMAPHORE).build()?;
    // SAFETY: each is refused, or is in a recording that is never submitted.
    unsafe {
        let planes = image_info().format(Format::G8_B8R8_2PLANE_420_UNORM);
        assert_error(
            device.import_image(image.raw(), &planes, Layout::GENERAL, ()),
            &["use ash for it"],
        );
        let modified = image_info().tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT);
        assert_error(
            device.import_image(image.raw(), &modified, Layout::GENERAL, ()),
            &["tiling cannot be imported"],
        );
        assert_error(binary_only.run(|cmd| cmd.signal(null, Some(1))), &["timelineSemaphore"]);
        assert_error(
            binary_only.run(|cmd| cmd.acquire_buffer(&buffer, None)),
            &["belongs to another device"],
        );
        device.record(|cmd| {
            assert_error(cmd.wait_for(null, None), &["a command list cannot have semaphores"]);
            assert_error(cmd.signal(null, None), &["a command list cannot have semaphores"]);
            assert_error(
                cmd.release_image(&image, Layout::UNDEFINED, None),
                &["in the layout UNDEFINED"],
            );
            assert_error(
                cmd.acquire_image(&image, Layout::PREINITIALIZED, None),
                &["PREINITIALIZED"],
            );
            assert_error(cmd.release_buffer(&buffer, Some(99)), &["with queue family 99"]);
            cmd.acquire_buffer(&buffer, None)?;
            cmd.release_buffer(&buffer, None)?;
            assert_error(cmd.acquire_buffer(&buffer, None), &["acquired twice"]);
            assert_error(cmd.release_buffer(&buffer, None), &["released twice"]);
            Ok(())
        })?;
    }
    Ok(())
}
