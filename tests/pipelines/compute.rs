//! Subgroups and shared memory.

use ashpipe::{Device, Feature, PipelineBuilder, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::stages;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(subgroups_have_the_required_size)
            .needs(Feature::SUBGROUP_SIZE_CONTROL)
            .needs(Feature::COMPUTE_FULL_SUBGROUPS),
        test!(impossible_subgroups_are_refused).needs(Feature::COMPUTE_FULL_SUBGROUPS),
        test!(shared_memory_fills_the_limit_and_no_more),
    ]
}

fn subgroups(device: &Device, width: u32) -> PipelineBuilder<'_> {
    stages(device, &["subgroups.comp"]).specialize(spec! { 0 => width })
}

fn subgroups_have_the_required_size(device: &Device) -> Result {
    let size = device.context().abilities().subgroup_size_control().min_subgroup_size;
    let pipeline = subgroups(device, size * 2).subgroup_size(size).full_subgroups(true).build()?;
    let result = device.buffer_from(&[0u32; 2])?;
    device.run(|cmd| cmd.compute(&pipeline).bind("result", &result).dispatch([1, 1, 1]))?;
    assert_eq!(result.read::<u32>()?, [size, size]);
    assert_ne!(pipeline.raw(), subgroups(device, size * 2).build()?.raw());
    Ok(())
}

fn impossible_subgroups_are_refused(device: &Device) -> Result {
    let size = device.context().abilities().subgroup_size_control().max_subgroup_size;
    assert_error(subgroups(device, size).subgroup_size(6).build(), &["6 is not a power of two"]);
    assert_error(
        subgroups(device, size).subgroup_size(size * 2).build(),
        &[&format!("subgroups of size {}", size * 2), &format!("to {size})")],
    );
    assert_error(
        subgroups(device, size + 1).subgroup_size(size).full_subgroups(true).build(),
        &[&format!("a multiple of {size}, not workgroup size {} x 1 x 1", size + 1)],
    );
    Ok(())
}

fn shared_memory_fills_the_limit_and_no_more(device: &Device) -> Result {
    let limit = device.context().abilities().limits().max_compute_shared_memory_size;
    let words = limit / 4;
    let with = |words: u32| stages(device, &["shared.comp"]).specialize(spec! { "WORDS" => words });

    let pipeline = with(words).build()?;
    let result = device.buffer_from(&[0u32])?;
    device.run(|cmd| cmd.compute(&pipeline).bind("result", &result).dispatch([1, 1, 1]))?;
    assert_eq!(result.read::<u32>()?, [(0..words).sum::<u32>()]);

    let excess = format!("{} bytes of shared memory", limit + 4);
    assert_error(
        with(words + 1).build(),
        &[&excess, &format!("maxComputeSharedMemorySize, {limit}")],
    );
    Ok(())
}
