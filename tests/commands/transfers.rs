//! Data on its way through staging memory, and mapped memory in place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ashpipe::vk::{self, Format};
use ashpipe::{
    BlockData, BufferDescription, Device, Feature, ImageDescription, Memory, Overrides, Uniform,
};
use devicekit::driver::{self, Failure};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{ALIGNED, Gate, buffer_in, calls, compute, compute_with, evaluate};

const MIB: usize = 1 << 20;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(small_writes_share_a_submission).intercepted(),
        test!(gathered_writes_go_before_anything_could_tell).intercepted(),
        test!(gathered_writes_survive_a_failed_submission).intercepted(),
        test!(gathering_has_a_bound).intercepted().unvalidated(),
        test!(a_large_transfer_takes_little_memory).intercepted(),
        test!(a_large_transfer_is_one_step_for_other_threads).unvalidated(),
        Gate::allow(test!(a_reader_that_waits_holds_up_no_other_thread)),
        test!(large_images_go_in_pieces),
        test!(a_compressed_image_goes_in_pieces).needs(Feature::TEXTURE_COMPRESSION_BC),
        test!(a_buffer_need_not_be_zeroed).intercepted(),
        test!(mapped_bytes_are_lent_in_place),
        test!(what_conflicts_with_a_mapping_is_refused),
        test!(data_is_bound_directly),
        test!(mistakes_are_refused).unvalidated(),
    ]
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

fn small_writes_share_a_submission(device: &Device) -> Result {
    let mut buffers = Vec::new();
    let mut images = Vec::new();
    for number in 0..500u32 {
        let buffer = buffer_in(device, Memory::Device, 5000)?;
        buffer.write(4, &[number])?;
        buffers.push(buffer);
        images.push(device.image_from(ImageDescription::new(Format::R32_UINT, [1, 1]), &[number])?);
    }
    assert_eq!(calls("vkQueueSubmit"), 0);
    device.wait_idle()?;
    assert_eq!(calls("vkQueueSubmit"), 1);
    assert_eq!(driver::with(|driver| driver.barriers.len()), 1, "between the zeros and the writes");
    for number in (0..500).step_by(37) {
        assert_eq!(buffers[number as usize].range(..12).read::<u32>()?, [0, number, 0]);
        assert_eq!(images[number as usize].read::<u32>()?, [number]);
    }
    Ok(())
}

fn gathered_writes_go_before_anything_could_tell(device: &Device) -> Result {
    let buffer = buffer_in(device, Memory::Device, 4)?;
    let copy = buffer_in(device, Memory::Download, 4)?;
    device.run(|cmd| {
        cmd.copy_buffer(&buffer, &copy)?;
        buffer.write(0, &[1u32])?;
        buffer.write(0, &[2u32])
    })?;
    assert_eq!(copy.read::<u32>()?, [2]);

    buffer.write(0, &[3u32])?;
    let before = calls("vkQueueSubmit");
    device.with_queue(|_| {
        assert_eq!(calls("vkQueueSubmit"), before + 1);
        // The queue is lent, so this one has to wait for its turn.
        buffer.write(0, &[4u32])?;
        device.wait_idle()
    })?;
    assert_eq!(calls("vkQueueSubmit"), before + 1);
    assert_eq!(buffer.read::<u32>()?, [4]);
    Ok(())
}

fn gathered_writes_survive_a_failed_submission(device: &Device) -> Result {
    let buffer = buffer_in(device, Memory::Device, 8)?;
    buffer.write(0, &[1u32])?;
    let image = device.image_from(ImageDescription::new(Format::R32_UINT, [1, 1]), &[2u32])?;
    driver::inject(Failure::of("vkQueueSubmit", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    assert_error(device.wait_idle(), &["out of memory"]);
    driver::recover();
    assert_eq!(buffer.read::<u32>()?, [1, 0]);
    assert_eq!(image.read::<u32>()?, [2]);
    Ok(())
}

fn gathering_has_a_bound(device: &Device) -> Result {
    let buffer = buffer_in(device, Memory::Device, 1 << 16)?;
    for value in 0..=4000u32 {
        buffer.write(0, &[value; 1 << 14])?;
    }
    assert!(driver::with(|driver| driver.most_memory) <= 128 * MIB as u64);
    assert_eq!(buffer.range(..4).read::<u32>()?, [4000]);
    Ok(())
}

fn a_large_transfer_takes_little_memory(device: &Device) -> Result {
    let data = noise(100 * MIB + 3);
    let buffer = buffer_in(device, Memory::Device, data.len() as u64 + 2)?;
    // No submission seems to be done until it is waited for, as on a GPU that is far behind.
    driver::inject(Failure::of("vkGetFenceStatus", vk::Result::NOT_READY));
    buffer.write(1, &data)?;
    let mut found = vec![1u8; data.len() + 2];
    buffer.read_into(&mut found)?;
    driver::recover();
    assert!(found[1..=data.len()] == data && found[0] == 0 && found[data.len() + 1] == 0);
    let extra = driver::with(|driver| driver.most_memory) as usize - data.len();
    assert!(extra <= 64 * MIB, "{extra} bytes");

    device.run(|cmd| cmd.write(&buffer, 3, &data[..3 * MIB + 1]))?;
    assert!(buffer.range(3..3 * MIB as u64 + 4).read::<u8>()? == data[..3 * MIB + 1]);
    Ok(())
}

fn a_large_transfer_is_one_step_for_other_threads(device: &Device) -> Result {
    let size = 6 * MIB as u64;
    let buffer = buffer_in(device, Memory::Device, size)?;
    let ends = buffer_in(device, Memory::Download, 8)?;
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let other = scope.spawn(|| -> Result {
            while !is_done.load(Ordering::Relaxed) {
                device.run(|cmd| {
                    cmd.copy_buffer(buffer.range(..4), &ends)?;
                    cmd.copy_buffer(buffer.range(size - 4..), ends.range(4..))?;
                    cmd.fill(&buffer, fastrand::u32(..))
                })?;
                let [first, last] = ends.read::<[u32; 2]>()?[0];
                anyhow::ensure!(first == last, "half of a write was seen");
            }
            Ok(())
        });
        let outcome = (0..30u32).try_for_each(|round| {
            buffer.write(0, &vec![round; size as usize / 4])?;
            let words = buffer.read::<u32>()?;
            anyhow::ensure!(words[0] == words[words.len() - 1], "a read saw two fills");
            Ok(())
        });
        is_done.store(true, Ordering::Relaxed);
        other.join().expect("no panic").and(outcome)
    })
}

fn a_reader_that_waits_holds_up_no_other_thread(device: &Device) -> Result {
    let buffer = buffer_in(device, Memory::Device, 3 * MIB as u64)?;
    device.wait_idle()?;
    std::thread::scope(|scope| {
        let gate = Gate::close(device)?;
        let reader = scope.spawn(|| buffer.read::<u32>());
        // This is most often enough for the reader to be waiting at the gate.
        std::thread::sleep(Duration::from_millis(50));
        device.submit(|cmd| cmd.fill(&buffer, 1))?;
        device.with_queue(|_| buffer.write(4, &[2u32]))?;
        drop(gate);
        let words = reader.join().expect("no panic")?;
        assert_eq!(words[0], words[words.len() - 1]);
        assert_eq!(buffer.range(..8).read::<u32>()?, [1, 2]);
        Ok(())
    })
}

fn goes_both_ways(device: &Device, description: ImageDescription) -> Result {
    let image = device.image(description)?;
    let texels = noise(image.size() as usize);
    let buffer = buffer_in(device, Memory::Download, image.size())?;
    // The pieces are held against a copy of the whole, so that two faults cannot cancel out.
    image.write(&texels)?;
    device.run(|cmd| cmd.copy_image_to_buffer(&image, &buffer))?;
    assert!(buffer.read::<u8>()? == texels, "{image:?}");
    let reversed: Vec<_> = texels.into_iter().rev().collect();
    device.run(|cmd| cmd.write_image(&image, &reversed))?;
    assert!(image.read::<u8>()? == reversed, "{image:?}");
    Ok(())
}

fn large_images_go_in_pieces(device: &Device) -> Result {
    goes_both_ways(device, ImageDescription::new(Format::R8G8B8A8_UINT, [1001, 701]).array(2))?;
    goes_both_ways(device, ImageDescription::new(Format::R8_UINT, [99, 101]).array(250))?;
    goes_both_ways(device, ImageDescription::new(Format::R16_UINT, [63, 65, 255]))?;
    goes_both_ways(device, ImageDescription::new(Format::D16_UNORM, [1023, 1025]))
}

fn a_compressed_image_goes_in_pieces(device: &Device) -> Result {
    goes_both_ways(device, ImageDescription::new(Format::BC3_UNORM_BLOCK, [2046, 1202]))
}

fn a_buffer_need_not_be_zeroed(device: &Device) -> Result {
    let buffer =
        device.buffer(BufferDescription::new(8000).memory(Memory::Device).zeroed(false))?;
    device.wait_idle()?;
    assert_eq!(calls("vkQueueSubmit"), 0);
    buffer.write(0, &[3u32; 16])?;
    assert_eq!(buffer.range(..64).read::<u32>()?, [3; 16]);
    Ok(())
}

fn mapped_bytes_are_lent_in_place(device: &Device) -> Result {
    let upload = buffer_in(device, Memory::Upload, 16)?;
    let download = buffer_in(device, Memory::Download, 16)?;
    upload.range(4..).map_mut(|words: &mut [u32]| words.copy_from_slice(&[1, 2, 3]))?;
    device.submit(|cmd| cmd.copy_buffer(&upload, &download))?;
    upload.range(..).map_mut(|words: &mut [u32]| words.fill(9))?;
    assert_eq!(download.range(..).map(<[u32]>::to_vec)?, [0, 1, 2, 3]);
    assert_eq!(download.range(16..).map(<[u32]>::len)?, 0);
    Ok(())
}

fn what_conflicts_with_a_mapping_is_refused(device: &Device) -> Result {
    let buffer = buffer_in(device, Memory::Download, 16)?;
    let other = device.buffer(8)?;
    let half = buffer.range(..8);
    half.map(|_: &[u32]| -> Result {
        assert_error(
            buffer.write(4, &[1u32]),
            &["bytes 4..8", "written while bytes 0..8 are mapped"],
        );
        assert_error(device.run(|cmd| cmd.fill(&buffer, 1)), &["are mapped"]);
        assert_error(half.map_mut(|_: &mut [u32]| ()), &["are mapped"]);
        device.run(|cmd| cmd.copy_buffer(half, buffer.range(8..)))?;
        Ok(half.map(|_: &[u32]| ())?)
    })??;
    half.map_mut(|words: &mut [u32]| {
        words.fill(2);
        assert_error(buffer.read::<u32>(), &["cannot be read while"]);
        assert_error(device.run(|cmd| cmd.copy_buffer(half, &other)), &["are mapped"]);
        device.run(|cmd| cmd.fill(buffer.range(8..), 3))
    })??;
    assert_eq!(buffer.read::<u32>()?, [2, 2, 3, 3]);
    Ok(())
}

fn data_is_bound_directly(device: &Device) -> Result {
    let pipeline = compute(device, "uniforms.comp")?;
    let results = device.buffer(2000 * ALIGNED)?;
    let mut tens = BlockData::new(pipeline.layout().block("Term")?);
    device.run(|cmd| {
        for index in 0..2000 {
            tens.set("value", [index as f32; 4])?;
            let call = cmd
                .compute(&pipeline)
                .bind("result", results.range(index * ALIGNED..(index + 1) * ALIGNED));
            call.bind("terms", Uniform(&[0.5f32; 4]))
                .bind_element("terms", 1, &tens)
                .dispatch([1; 3])?;
        }
        Ok(())
    })?;
    for (index, result) in results.read::<[f32; 64]>()?.iter().enumerate() {
        assert_eq!(result[3], 0.5 + 10.0 * index as f32);
    }

    let result = device.buffer(16)?;
    let kept = device.descriptor_set(pipeline.layout(), 0).bind("result", &result);
    let kept = kept.bind("terms", [Uniform(&[1f32; 4]), Uniform(&[2f32; 4])]).build()?;
    device.run(|cmd| cmd.compute(&pipeline).set(&kept).dispatch([1; 3]))?;
    assert_eq!(result.read::<f32>()?, [21.0; 4]);
    Ok(())
}

fn mistakes_are_refused(device: &Device) -> Result {
    for memory in [Memory::Auto, Memory::Device] {
        let buffer = buffer_in(device, memory, 8)?;
        assert_error(buffer.range(..).map(|_: &[u8]| ()), &["cannot be mapped", "Memory::Upload"]);
    }
    let buffer = buffer_in(device, Memory::Upload, 8)?;
    assert_error(buffer.range(2..6).map(|_: &[u32]| ()), &["byte 2", "not aligned for `u32`"]);
    assert_error(buffer.range(..6).map(|_: &[u32]| ()), &["not a whole number"]);
    assert_error(buffer.read_into(&mut [0u8; 7]), &["8 bytes", "cannot be read into 7"]);
    let image = device.image(ImageDescription::new(Format::R32_UINT, [2, 1]))?;
    assert_error(image.read_into(&mut [0u32; 3]), &["take 8 bytes, but 12"]);

    let pipeline = compute_with(device, "uniforms.comp", Overrides::new().dynamic("terms"))?;
    let data = Uniform(&[0f32; 4]);
    let short = evaluate::<1>(device, &pipeline, |call| call.bind("terms", Uniform(&1f32)));
    assert_error(short, &["needs at least 16 bytes, but is given 4"]);
    let written = evaluate::<1>(device, &pipeline, |call| call.bind("result", &data));
    assert_error(written, &["`result`", "takes a buffer and not data"]);
    let moved = evaluate::<1>(device, &pipeline, |call| {
        call.bind("terms", [&data; 2]).offset("terms", 256)
    });
    assert_error(moved, &["dynamic offset 256"]);
    Ok(())
}
