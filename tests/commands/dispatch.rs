//! Dispatches, and memory that they reach by address.

use ashpipe::{Device, Feature, PipelineBuilder, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{Kit, compute, shader};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(by_groups_by_threads_and_indirectly),
        test!(memory_reached_by_address_is_ordered).needs(Feature::BUFFER_DEVICE_ADDRESS),
        test!(mistakes_are_refused).unvalidated(),
    ]
}

fn by_groups_by_threads_and_indirectly(device: &Device) -> Result {
    let pipeline = PipelineBuilder::from_spirv(device, &shader("add.comp"))
        .specialize(spec! { 0 => 5 })
        .build()?;
    let zeros = device.buffer(128)?;
    let counts = device.buffer_from(&[0u32, 3, 0, 0])?;
    let arguments = device.buffer(16)?;
    let sums = [device.buffer(128)?, device.buffer(128)?, device.buffer(128)?];
    device.run(|cmd| {
        for (step, sum) in [&sums[0], &sums[1], &arguments, &sums[2]].into_iter().enumerate() {
            let source = if step == 2 { &counts } else { &zeros };
            let call =
                cmd.compute(&pipeline).bind("sum", sum).bind("source", source).push("amount", 1);
            match step {
                0 => call.dispatch([2, 1, 1]),
                1 => call.dispatch_threads([11, 1, 1]),
                2 => call.dispatch([1; 3]),
                _ => call.dispatch_indirect(arguments.range(4..)),
            }?;
        }
        Ok(())
    })?;
    for (sum, threads) in sums.iter().zip([10, 15, 20]) {
        assert_eq!(sum.read::<u32>()?.iter().sum::<u32>(), threads);
    }
    Ok(())
}

fn memory_reached_by_address_is_ordered(device: &Device) -> Result {
    let pipeline = compute(device, "address.comp")?;
    let words = [device.buffer_from(&[3u32])?, device.buffer(4)?, device.buffer(4)?];
    device.submit(|cmd| {
        for pair in words.windows(2) {
            let call = cmd
                .compute(&pipeline)
                .push("source", pair[0].address()?)
                .push("doubled", pair[1].address()?);
            call.reads(&pair[0]).writes(&pair[1]).dispatch([1; 3])?;
        }
        // The validation layer cannot follow addresses.
        assert_eq!(cmd.barrier_count(), 1);
        Ok(())
    })?;
    assert_eq!(words[2].read::<u32>()?, [12]);
    Ok(())
}

fn mistakes_are_refused(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let buffer = device.buffer(16)?;
    device.run(|cmd| {
        assert_error(
            cmd.compute(&kit.mix).dispatch([1; 3]),
            &["a compute pipeline is needed here"],
        );
        assert_error(
            cmd.compute(&kit.add).dispatch([1, u32::MAX, 1]),
            &["maxComputeWorkGroupCount[1]"],
        );
        assert_error(
            cmd.compute(&kit.add).dispatch_indirect(buffer.range(8..)),
            &["take 12 bytes, but 8 were given"],
        );
        assert_error(
            cmd.compute(&kit.add).dispatch_indirect(buffer.range(2..)),
            &["not a multiple of 4"],
        );
        Ok(())
    })?;
    Ok(())
}
