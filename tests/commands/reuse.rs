//! What is kept for reuse is bounded, and shrinks after a burst.

use ashpipe::vk::Format;
use ashpipe::{Device, ImageDescription, Memory, Target};
use devicekit::{Result, Test, driver, test};
use testkit::heap;

use crate::support::{Kit, buffer_in, calls, compute};

const MIB: u64 = 1 << 20;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_burst_leaves_little_behind).intercepted().unvalidated(),
        test!(an_idle_program_can_let_go_at_once).intercepted(),
        test!(a_steady_frame_makes_nothing_new).intercepted().unvalidated(),
        test!(the_pools_of_kept_sets_shrink).intercepted().unvalidated(),
        test!(small_objects_do_not_overlap),
        test!(each_heap_has_a_budget),
    ]
}

/// Large transfers, and a recording with many sets, passes and staged bytes.
fn burst(device: &Device, kit: &Kit, commands: u64) -> Result {
    let large = buffer_in(device, Memory::Device, 48 * MIB)?;
    let data = large.read::<u8>()?;
    let image = kit.image(0)?;
    let source = kit.buffer(0)?;
    device.run(|cmd| {
        cmd.write(&large, 0, &data)?;
        for words in 1..=commands {
            let call = cmd.compute(&kit.add).bind("sum", large.range(..4 * words));
            call.bind("source", &source).push("amount", 1).dispatch([0; 3])?;
            cmd.render(&[Target::keep(&image)], |_| Ok(()))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn a_burst_leaves_little_behind(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let sum = kit.buffer(0)?;
    let source = kit.buffer(0)?;
    let frames = || (0..100).try_for_each(|_| device.run(|cmd| kit.add(cmd, &sum, &source, 1)));
    burst(device, &kit, 1)?;
    frames()?;
    let host = heap::bytes();
    burst(device, &kit, 3000)?;
    driver::with(|driver| {
        driver.barriers = Vec::new();
        driver.transitions = Vec::new();
        driver.passes = Vec::new();
    });
    frames()?;

    assert!(heap::bytes() - host < 50_000, "the heap grew from {host} to {}", heap::bytes());
    driver::with(|driver| {
        assert!(driver.sets() <= 2, "{} sets", driver.sets());
        assert!(driver.command_pools <= 2, "{} command pools", driver.command_pools);
        // The allocator keeps one block of each of up to three types.
        assert!(driver.memory() <= 80 * MIB, "{} bytes", driver.memory());
    });
    Ok(())
}

fn an_idle_program_can_let_go_at_once(device: &Device) -> Result {
    burst(device, &Kit::new(device)?, 100)?;
    let before = driver::with(|driver| driver.memory());
    device.release_idle_memory()?;
    driver::with(|driver| {
        assert_eq!([driver.sets(), driver.command_pools], [0, 0]);
        assert!(driver.memory() < before);
    });
    Ok(())
}

fn a_steady_frame_makes_nothing_new(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let sums = buffer_in(device, Memory::Device, MIB)?;
    let source = kit.buffer(0)?;
    let frame = || {
        sums.write(0, &[0u8; 100_000])?;
        device.run(|cmd| {
            for words in 1..2000 {
                let call = cmd.compute(&kit.add).bind("sum", sums.range(..4 * words));
                call.bind("source", &source).push("amount", 1).dispatch([0; 3])?;
            }
            Ok(())
        })?;
        sums.range(..4).read::<u32>()
    };
    let made = || {
        ["vkCreateBuffer", "vkCreateCommandPool", "vkCreateDescriptorPool", "vkCreateFence"]
            .map(calls)
    };
    frame()?;
    let before = made();
    for _ in 0..100 {
        frame()?;
    }
    assert_eq!(made(), before);
    Ok(())
}

fn the_pools_of_kept_sets_shrink(device: &Device) -> Result {
    let pipeline = compute(device, "add.comp")?;
    let source = device.buffer(4)?;
    let mut sets = Vec::new();
    for _ in 0..5000 {
        sets.push(device.descriptor_set(pipeline.layout(), 1).bind("source", &source).build()?);
    }
    sets.truncate(1);
    assert!(driver::with(|driver| driver.sets()) <= 513);
    Ok(())
}

fn small_objects_do_not_overlap(device: &Device) -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    let mut buffers = Vec::new();
    let mut images = Vec::new();
    for number in 0..1500u32 {
        let most = 1 << random.u32(1..16);
        let words = vec![number; random.usize(1..most)];
        if number % 5 == 0 {
            let description =
                ImageDescription::new(Format::R32_UINT, [words.len().min(4096) as u32, 1]);
            images.push((device.image_from(description, &words[..words.len().min(4096)])?, number));
        } else {
            let memory = if random.bool() { Memory::Device } else { Memory::Download };
            let buffer = buffer_in(device, memory, 4 * words.len() as u64)?;
            buffer.write(0, &words)?;
            buffers.push((buffer, number));
        }
        if number % 3 == 2 {
            buffers.swap_remove(random.usize(..buffers.len()));
        }
    }
    for (buffer, number) in buffers {
        assert!(buffer.read::<u32>()?.iter().all(|&word| word == number), "buffer {number}");
    }
    for (image, number) in images {
        assert!(image.read::<u32>()?.iter().all(|&word| word == number), "image {number}");
    }
    assert_eq!(device.allocated_bytes(), 0);
    Ok(())
}

fn each_heap_has_a_budget(device: &Device) -> Result {
    let has_budget = device
        .context()
        .abilities()
        .enabled()
        .has_extension(ashpipe::ash::ext::memory_budget::NAME);
    let heaps = device.memory_budget();
    assert!(heaps.iter().any(|heap| heap.is_device_local));
    for heap in heaps {
        assert!(0 < heap.budget && heap.budget <= heap.size, "{heap:?}");
        assert_eq!(heap.usage.is_some(), has_budget);
    }
    Ok(())
}
