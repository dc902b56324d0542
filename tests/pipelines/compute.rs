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
        test!(a_workgroup_takes_the_size_that_it_is_given),
        test!(a_given_size_wins_over_a_named_constant),
        test!(an_impossible_workgroup_is_refused),
    ]
}

fn a_workgroup_takes_the_size_that_it_is_given(device: &Device) -> Result {
    let own = stages(device, &["fixed_size.comp"]).specialize(spec! { 0 => 9 });
    // The first has only to set the constant, and the second takes a rewrite.
    for (size, rewrites) in [([5, 3, 1], 0), ([4, 2, 3], 1)] {
        let pipeline = own.clone().workgroup_size(size).build()?;
        assert_eq!(pipeline.rewrites().len(), rewrites);
        assert_eq!(pipeline.workgroup_size(), Some(size));
        let result = device.buffer_from(&[0u32; 2])?;
        device.run(|cmd| cmd.compute(&pipeline).bind("result", &result).dispatch([1, 1, 1]))?;
        assert_eq!(result.read::<u32>()?, [size.iter().product(), size[0]]);
        assert_eq!(own.clone().workgroup_size(size).build()?, pipeline);
    }
    Ok(())
}

fn a_given_size_wins_over_a_named_constant(device: &Device) -> Result {
    let shader = devicekit::shader("saxpy.comp");
    let saxpy = PipelineBuilder::from_spirv(device, &shader);
    // Alone, a width of 0 would be refused.
    for width in [0, 16] {
        let values = spec! { "GROUP_SIZE" => width };
        let shared = saxpy.clone().specialize(values.clone());
        let own = saxpy.clone().specialize_stage(values);
        for builder in [shared, own] {
            let pipeline = builder.workgroup_size([8, 1, 1]).build()?;
            assert_eq!(pipeline.workgroup_size(), Some([8, 1, 1]));
            assert!(pipeline.rewrites().is_empty());
        }
    }
    Ok(())
}

fn an_impossible_workgroup_is_refused(device: &Device) -> Result {
    let sized = |size| stages(device, &["add.comp"]).workgroup_size(size).build();
    assert_error(sized([4, 0, 1]), &["4 x 0 x 1 has no invocations"]);
    assert_error(sized([1 << 20, 1, 1]), &["maxComputeWorkGroupInvocations"]);
    let vertex = stages(device, &["cover.vert"]).workgroup_size([1; 3]);
    assert_error(vertex.build(), &["a stage that has no workgroups"]);
    Ok(())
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
