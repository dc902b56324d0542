//! The descriptor sets behind `bind` are shared, bounded and sized by need.

use ashpipe::{Buffer, Commands, Device, Error, Feature, Overrides, Pipeline};
use devicekit::{Result, Test, driver, test};

use crate::support::{ALIGNED, compute, compute_with, evaluate, nearest, row};

/// What recordings may have in flight before one waits, and one pool more.
const MOST_SETS: usize = 32_768 + 256;

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(equal_contents_share_a_set),
        test!(sets_in_flight_are_bounded_and_let_go).unvalidated(),
        test!(one_recording_may_pass_the_bound_but_not_crash_the_driver).unvalidated(),
        test!(a_variable_count_takes_what_is_bound)
            .needs(Feature::DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT),
    ];
    tests.map(Test::intercepted).into()
}

/// Records `count` dispatches that each bind something else, and are quick to run.
fn distinct(
    cmd: &mut Commands,
    pipeline: &Pipeline,
    buffers: [&Buffer; 2],
    count: u64,
) -> ashpipe::Result {
    let [sums, source] = buffers;
    for words in 1..=count {
        let call = cmd.compute(pipeline).bind("sum", sums.range(..4 * words));
        call.bind("source", source).push("amount", 1).dispatch([0; 3])?;
    }
    Ok(())
}

fn equal_contents_share_a_set(device: &Device) -> Result {
    let pipeline = compute(device, "add.comp")?;
    let sums = device.buffer(3 * ALIGNED)?;
    let sources = [device.buffer_from(&[10u32; 4])?, device.buffer_from(&[20u32; 4])?];
    device.run(|cmd| {
        for _ in 0..100 {
            for (slot, words, source) in [(0, 1, 0), (1, 1, 1), (2, 1, 0), (2, 2, 1)] {
                let start = slot * ALIGNED;
                let call = cmd.compute(&pipeline).bind("sum", sums.range(start..start + 4 * words));
                call.bind("source", &sources[source]).push("amount", 1).dispatch([1; 3])?;
            }
        }
        Ok(())
    })?;
    let sums: Vec<[u32; 64]> = sums.read()?;
    assert_eq!([&sums[0][..2], &sums[1][..2], &sums[2][..2]], [[11, 0], [21, 0], [21, 21]]);
    // Four ranges of sums, and two sources.
    assert_eq!(driver::with(|driver| driver.most_sets), 6);
    Ok(())
}

fn sets_in_flight_are_bounded_and_let_go(device: &Device) -> Result {
    let pipeline = compute(device, "add.comp")?;
    let sums = device.buffer(4 * 5_000)?;
    let source = device.buffer(16)?;
    // No submission seems to be done until it is waited for, as on a GPU that is far behind.
    driver::inject(driver::Failure::of("vkGetFenceStatus", ashpipe::vk::Result::NOT_READY));
    for _ in 0..20 {
        device.submit(|cmd| distinct(cmd, &pipeline, [&sums, &source], 5_000))?;
    }
    driver::recover();
    let most = driver::with(|driver| driver.most_sets);
    assert!((20_000..=MOST_SETS).contains(&most), "{most}");

    for _ in 0..600 {
        device.run(|cmd| distinct(cmd, &pipeline, [&sums, &source], 1))?;
    }
    assert!(driver::with(|driver| driver.sets()) <= 2);
    Ok(())
}

fn one_recording_may_pass_the_bound_but_not_crash_the_driver(device: &Device) -> Result {
    let pipeline = compute(device, "add.comp")?;
    let sums = device.buffer(4 * 70_000)?;
    let source = device.buffer(16)?;
    match device.run(|cmd| distinct(cmd, &pipeline, [&sums, &source], 70_000)) {
        Err(Error::OutOfMemory(cause)) => assert!(cause.contains("lavapipe"), "{cause}"),
        outcome => outcome?,
    }
    device.run(|cmd| distinct(cmd, &pipeline, [&sums, &source], 50_000))?;
    assert!(driver::with(|driver| driver.sets()) <= MOST_SETS);
    Ok(())
}

fn a_variable_count_takes_what_is_bound(device: &Device) -> Result {
    let overrides = Overrides::new().count("pictures", 500_000).variable_count("pictures");
    let pipeline = compute_with(device, "bindless.comp", overrides.update_after_bind("pictures"))?;
    let sampler = nearest(device)?;
    let mut pictures = Vec::new();
    for last in 0..8 {
        pictures.push((row(device, &[last as f32])?, &sampler));
        let [texel] = evaluate(device, &pipeline, |call| {
            call.bind("pictures", &pictures).push("index", last)
        })?;
        assert_eq!(texel[0], last as f32);
    }
    assert_eq!(driver::with(|driver| driver.count("vkCreateDescriptorPool")), 1);

    let kept = device.descriptor_set(pipeline.layout(), 0).bind("pictures", &pictures);
    kept.bind("result", device.buffer(16)?).build()?;
    assert!(driver::with(|driver| driver.pooled_descriptors) < 100);
    Ok(())
}
