//! Memory that stays flat, and memory that runs out.

use ashpipe::vk::Format;
use ashpipe::{Device, Error, ImageDescription, Target};
use devicekit::{Result, Test, test};
use testkit::heap;

use crate::support::Kit;

pub(crate) fn tests() -> Vec<Test> {
    [
        test!(memory_stays_flat_over_many_frames),
        test!(a_dispatch_allocates_nothing),
        test!(running_out_is_an_error),
    ]
    .map(Test::unvalidated)
    .into()
}

#[global_allocator]
static ALLOCATOR: heap::Counting = heap::Counting;

fn memory_stays_flat_over_many_frames(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let total = kit.buffer(0)?;
    let target = kit.image(0)?;
    let after = |frames| -> Result<_> {
        for _ in 0..frames {
            let scratch = kit.buffer(0)?;
            let set =
                device.descriptor_set(kit.add.layout(), 1).bind("source", &scratch).build()?;
            device.run(|cmd| {
                cmd.render(&[Target::keep(&target.layer(0)?)], |pass| {
                    kit.store(pass, &scratch, &total)
                })?;
                cmd.compute(&kit.add)
                    .set(&set)
                    .bind("sum", &total)
                    .push("amount", 0)
                    .dispatch([4, 1, 1])
            })?;
        }
        Ok((heap::bytes(), device.allocated_bytes()))
    };
    let (host, gpu) = after(100)?;
    let (later_host, later_gpu) = after(2000)?;
    assert_eq!(later_gpu, gpu);
    // A hash table may still grow once, but a leak of one byte a frame is over this.
    assert!(later_host - host < 2000, "the heap grew from {host} to {later_host} bytes");
    assert_eq!(total.read::<u32>()?, [2100; 16]);
    Ok(())
}

fn a_dispatch_allocates_nothing(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let sum = kit.buffer(0)?;
    let source = kit.buffer(0)?;
    let allocations = || {
        device.run(|cmd| {
            kit.add(cmd, &sum, &source, 1)?;
            let before = heap::allocations();
            (0..100).try_for_each(|amount| kit.add(cmd, &sum, &source, amount))?;
            Ok(heap::allocations() - before)
        })
    };
    // The first recording grows the pools.
    allocations()?;
    assert_eq!(allocations()?, 0);
    Ok(())
}

fn running_out_is_an_error(device: &Device) -> Result {
    let huge = ImageDescription::new(Format::R32G32B32A32_SFLOAT, [16384, 16384]).array(2048);
    for error in
        [device.buffer(u64::MAX).err(), device.buffer(1 << 60).err(), device.image(huge).err()]
    {
        assert!(matches!(error, Some(Error::OutOfMemory(_))), "{error:?}");
    }
    assert_eq!(device.buffer_from(&[1u32])?.read::<u32>()?, [1]);
    Ok(())
}
