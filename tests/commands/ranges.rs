//! Commands on different parts of a resource, and commands that need no order.

use std::time::Duration;

use ashpipe::vk::{self, Format};
use ashpipe::{Device, Feature, ImageDescription, Memory, Overrides};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::{ALIGNED, Gate, Kit, buffer_in, compute_with, screen};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(one_barrier_serves_many_ranges),
        test!(a_dynamic_offset_moves_what_is_ordered),
        test!(ranges_can_be_named_by_address),
        test!(a_whole_image_takes_one_transition).intercepted(),
        Gate::allow(test!(the_host_waits_only_for_the_bytes_that_it_touches)),
        // The layer cannot tell atomics from other writes.
        test!(unordered_draws_share_a_pass)
            .needs(Feature::FRAGMENT_STORES_AND_ATOMICS)
            .unvalidated(),
        test!(unordered_commands_are_ordered_with_the_rest).unvalidated(),
    ]
}

fn one_barrier_serves_many_ranges(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let arena = device.buffer(129 * ALIGNED)?;
    let tensor = |index: u64| arena.range(index * ALIGNED..(index + 1) * ALIGNED);
    device.run(|cmd| {
        for index in 0..64 {
            kit.add(cmd, tensor(index), tensor(128), index as u32)?;
        }
        assert_eq!(cmd.barrier_count(), 0);
        for index in 0..64 {
            kit.add(cmd, tensor(64 + index), tensor(index), 100)?;
        }
        assert_eq!(cmd.barrier_count(), 1);
        Ok(())
    })?;
    let firsts = arena.read::<[u32; 64]>()?.into_iter().map(|words| words[0]);
    assert!(firsts.eq((0..64).chain(100..164).chain([0])));
    Ok(())
}

fn a_dynamic_offset_moves_what_is_ordered(device: &Device) -> Result {
    let pipeline = compute_with(device, "add.comp", Overrides::new().dynamic("sum"))?;
    let sums = device.buffer(2 * ALIGNED)?;
    let source = device.buffer(16)?;
    let kept = device.descriptor_set(pipeline.layout(), 0).bind("sum", sums.range(..16)).build()?;
    for is_kept in [false, true] {
        device.run(|cmd| {
            for (offset, barriers) in [(0, 0), (ALIGNED, 0), (ALIGNED, 1)] {
                let call = cmd.compute(&pipeline).bind("source", &source).push("amount", 1);
                let call =
                    if is_kept { call.set(&kept) } else { call.bind("sum", sums.range(..16)) };
                call.offset("sum", offset as u32).dispatch([1; 3])?;
                assert_eq!(cmd.barrier_count(), barriers);
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn ranges_can_be_named_by_address(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let source = kit.buffer(0)?;
    let far = kit.buffer(0)?;
    device.run(|cmd| {
        let mut dispatch = |read, written| {
            let call = cmd.compute(&kit.add).bind("sum", device.buffer(4)?).bind("source", &source);
            call.reads_range(far.range(read))
                .writes_range(far.range(written))
                .push("amount", 0)
                .dispatch([1; 3])?;
            Ok::<_, ashpipe::Error>(cmd.barrier_count())
        };
        assert_eq!(dispatch(0..8, 8..16)?, 0);
        assert_eq!(dispatch(0..8, 16..24)?, 0);
        assert_eq!(dispatch(15..16, 24..32)?, 1);
        assert_error(dispatch(0..8, 60..68), &["bytes 60..68 are not within"]);
        Ok(())
    })?;
    Ok(())
}

fn a_whole_image_takes_one_transition(device: &Device) -> Result {
    let image =
        device.image(ImageDescription::new(Format::R8_UNORM, [32, 32]).array(200).mip_levels(6))?;
    let transitions = || driver::with(|driver| std::mem::take(&mut driver.transitions).len());
    device.run(|cmd| cmd.clear(&image, [1.0; 4]))?;
    assert_eq!(transitions(), 1);

    // The run of cells that is left starts and ends within a level.
    let first = image.mip_levels(0..1)?.layer(0)?;
    let last = image.mip_levels(5..6)?.layer(199)?;
    assert_eq!(first.read::<u8>()?, [255; 1024]);
    assert_eq!(last.read::<u8>()?, [255]);
    transitions();
    device.run(|cmd| {
        let stages = vk::PipelineStageFlags2::ALL_TRANSFER;
        // SAFETY: every queue can transfer, and the image can be copied from.
        unsafe {
            cmd.prepare_image(
                &image,
                stages,
                ashpipe::Access::READ,
                vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
            )
        }
    })?;
    assert_eq!(transitions(), 3);
    assert_eq!(image.mip_levels(4..5)?.read::<u8>()?, [255; 800]);
    Ok(())
}

fn the_host_waits_only_for_the_bytes_that_it_touches(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let ring = buffer_in(device, Memory::Download, 3 * ALIGNED)?;
    ring.write(0, &[5u32; 16])?;
    let gate = Gate::close(device)?;
    let running = device
        .submit(|cmd| kit.add(cmd, ring.range(ALIGNED..ALIGNED + 64), ring.range(..64), 1))?;
    ring.write(2 * ALIGNED, &[9u32])?;
    assert_eq!(ring.range(..4).read::<u32>()?, [5]);
    assert!(!running.wait_timeout(Duration::from_millis(1))?);
    assert!(!device.wait_idle_timeout(Duration::ZERO)?);
    drop(gate);
    assert!(running.wait_timeout(Duration::MAX)?);
    assert!(device.wait_idle_timeout(Duration::ZERO)?);
    assert_eq!(
        ring.read::<[u32; 64]>()?.iter().map(|words| words[0]).collect::<Vec<_>>(),
        [5, 6, 9]
    );
    Ok(())
}

fn unordered_draws_share_a_pass(device: &Device) -> Result {
    let pipeline = screen(device, "count.frag").build()?;
    let counter = device.buffer(4)?;
    let hits =
        device.image_from(ImageDescription::new(Format::R32_UINT, [1, 1]).storage(), &[0u32])?;
    let barriers = |marks_image| {
        device.run(|cmd| {
            cmd.render_without_targets([1, 1], |pass| {
                for _ in 0..1000 {
                    let call =
                        pass.graphics(&pipeline).bind("counter", &counter).bind("hits", &hits);
                    let call = if marks_image { call.unordered_image(&hits) } else { call };
                    call.unordered(&counter).draw(0..3, 0..1)?;
                }
                Ok(())
            })?;
            Ok(cmd.barrier_count())
        })
    };
    assert_eq!(barriers(true)?, 0);
    assert_eq!(barriers(false)?, 999);
    assert_eq!([counter.read::<u32>()?, hits.read()?], [[2000], [4000]]);
    Ok(())
}

fn unordered_commands_are_ordered_with_the_rest(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let source = kit.buffer(1)?;
    let sum = kit.buffer(0)?;
    device.run(|cmd| {
        cmd.fill(&sum, 1)?;
        for (marked, barriers) in [(64, 1), (64, 1), (64, 1), (60, 2), (64, 3), (64, 3)] {
            let call = cmd.compute(&kit.add).bind("sum", &sum).bind("source", &source);
            call.unordered(sum.range(..marked)).push("amount", 0).dispatch([4, 1, 1])?;
            assert_eq!(cmd.barrier_count(), barriers);
        }
        // Arguments are not the shaders' to race for.
        let call = cmd.compute(&kit.add).bind("sum", &sum).bind("source", &source);
        call.unordered(&sum).push("amount", 0).dispatch_indirect(&sum)?;
        assert_eq!(cmd.barrier_count(), 4);
        Ok(())
    })?;
    Ok(())
}
