//! Getting data in and out of buffers.

use ashpipe::vk::Format;
use ashpipe::{BufferDescription, Device, Memory};
use devicekit::{Result, Test, assert_error, test};

use crate::support::Kit;

const KINDS: [Memory; 4] = [Memory::Auto, Memory::Device, Memory::Upload, Memory::Download];

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(every_kind_starts_as_zeros_and_takes_any_write),
        test!(every_kind_serves_shaders),
        test!(copies_fills_and_writes_keep_their_order),
        test!(mistakes_are_refused).unvalidated(),
    ]
}

fn every_kind_starts_as_zeros_and_takes_any_write(device: &Device) -> Result {
    const SIZE: usize = 100_001;
    let mut random = fastrand::Rng::with_seed(1);
    // Each buffer gets the memory that the one before it left dirty.
    for memory in KINDS.into_iter().chain(KINDS) {
        let buffer = device.buffer(BufferDescription::new(SIZE as u64).memory(memory))?;
        let mut expected = vec![0u8; SIZE];
        // Nothing, whole words, odd bytes, more than fits in a command, and the very end.
        for bytes in [0..0, 8..24, 3..10, 1000..90_000, SIZE - 1..SIZE] {
            random.fill(&mut expected[bytes.clone()]);
            buffer.write(bytes.start as u64, &expected[bytes])?;
            assert!(buffer.read::<u8>()? == expected, "{memory:?}");
        }
        assert_eq!(buffer.range(5..9).read::<u8>()?, expected[5..9]);
        let empty = device.buffer(BufferDescription::new(0).memory(memory))?;
        assert!(empty.read::<u32>()?.is_empty());
        let small = device.buffer(BufferDescription::new(7).memory(memory))?;
        assert_eq!(small.read::<u8>()?, [0; 7]);
        small.write(0, &[1u8; 7])?;
        device.wait_idle()?;
    }
    Ok(())
}

fn every_kind_serves_shaders(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    for memory in KINDS {
        let make = || device.buffer(BufferDescription::new(64).memory(memory));
        let source = make()?;
        let sum = make()?;
        source.write(0, &[3u32; 16])?;
        device.submit(|cmd| kit.add(cmd, &sum, &source, 4))?;
        source.write(0, &[100u32; 16])?;
        assert_eq!(sum.read::<u32>()?, [7; 16], "{memory:?}");
    }
    Ok(())
}

fn copies_fills_and_writes_keep_their_order(device: &Device) -> Result {
    let first = device.buffer(16)?;
    let second = device.buffer(24)?;
    device.run(|cmd| {
        cmd.fill(&first, 1)?;
        cmd.write(&first, 4, &[2u32, 3])?;
        cmd.copy_buffer(&first, second.range(4..))?;
        cmd.fill(first.range(8..), 9)?;
        cmd.copy_buffer(first.range(8..12), &first)
    })?;
    assert_eq!(first.read::<u32>()?, [9, 2, 9, 9]);
    assert_eq!(second.read::<u32>()?, [0, 1, 2, 3, 1, 0]);
    Ok(())
}

fn mistakes_are_refused(device: &Device) -> Result {
    let small = device.buffer(BufferDescription::new(8).name("small"))?;
    let large = device.buffer(16)?;
    assert_error(
        small.write(4, &[0u64]),
        &["bytes 4..12 are not within buffer `small`, which has 8"],
    );
    assert_error(small.write(u64::MAX, &[0u8]), &["are not within"]);
    assert_error(small.read::<[u8; 3]>(), &["8 bytes are not a whole number of `[u8; 3]`"]);
    assert_error(
        small.texels(Format::R32G32B32A32_SFLOAT),
        &["8 bytes of buffer `small` are not one or more whole texels"],
    );
    assert_error(
        device.run(|cmd| cmd.copy_buffer(&large, &small)),
        &["16 bytes cannot be copied to 8 of buffer `small`"],
    );
    assert_error(
        device.run(|cmd| cmd.copy_buffer(large.range(..8), large.range(4..))),
        &["over themselves"],
    );
    assert_error(device.run(|cmd| cmd.fill(small.range(2..), 0)), &["not whole words"]);
    Ok(())
}
