//! The descriptor sets behind `bind` are shared, bounded and sized by need.

use ashpipe::ash::khr;
use ashpipe::{Buffer, Commands, Device, Enable, Error, Feature, Overrides, Pipeline};
use devicekit::{Result, Test, driver, test};

use crate::support::{ALIGNED, compute, compute_with, evaluate, nearest, row};

/// What recordings may have in flight before one waits, and one pool more.
const MOST_SETS: usize = 32_768 + 256;

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(equal_contents_share_a_set),
        test!(sets_in_flight_are_bounded_and_let_go).unvalidated(),
        test!(one_recording_may_pass_the_bound_but_not_crash_the_driver).unvalidated(),
        test!(dynamic_offsets_do_not_crash_the_driver).unvalidated(),
        test!(push_descriptors_do_not_crash_the_driver)
            .needs(Enable::Extension(khr::push_descriptor::NAME))
            .unvalidated(),
        test!(devices_leave_room_for_each_other).unvalidated(),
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
    runs_or_names_lavapipe(device.run(|cmd| distinct(cmd, &pipeline, [&sums, &source], 70_000)))?;
    device.run(|cmd| distinct(cmd, &pipeline, [&sums, &source], 50_000))?;
    assert!(driver::with(|driver| driver.sets()) <= MOST_SETS);
    Ok(())
}

fn runs_or_names_lavapipe(outcome: ashpipe::Result) -> Result {
    match outcome {
        Err(Error::OutOfMemory(cause)) => assert!(cause.contains("lavapipe"), "{cause}"),
        outcome => outcome?,
    }
    Ok(())
}

fn dynamic_offsets_do_not_crash_the_driver(device: &Device) -> Result {
    let pipeline = compute_with(device, "add.comp", Overrides::new().dynamic("sum"))?;
    sums_the_second_slot_in_many_commands(device, |cmd, sums, source, groups| {
        let call =
            cmd.compute(&pipeline).bind("sum", sums.range(..4)).offset("sum", ALIGNED as u32);
        call.bind("source", source).push("amount", 1).dispatch([groups; 3])
    })
}

fn push_descriptors_do_not_crash_the_driver(device: &Device) -> Result {
    let pipeline = compute_with(device, "add.comp", Overrides::new().push_descriptors(0))?;
    sums_the_second_slot_in_many_commands(device, |cmd, sums, source, groups| {
        let call = cmd.compute(&pipeline).bind("sum", sums.range(ALIGNED..ALIGNED + 4));
        call.bind("source", source).push("amount", 1).dispatch([groups; 3])
    })
}

fn sums_the_second_slot_in_many_commands(
    device: &Device,
    dispatch: impl Fn(&mut Commands, &Buffer, &Buffer, u32) -> ashpipe::Result,
) -> Result {
    let sums = device.buffer(2 * ALIGNED)?;
    let source = device.buffer_from(&[10u32; 4])?;
    let record = |cmd: &mut Commands, count: u32| {
        for _ in 1..count {
            dispatch(cmd, &sums, &source, 0)?;
        }
        dispatch(cmd, &sums, &source, 1)
    };
    runs_or_names_lavapipe(device.run(|cmd| record(cmd, 70_000)))?;

    // Submissions run one at a time, so those in flight need not wait for each other.
    driver::inject(driver::Failure::of("vkGetFenceStatus", ashpipe::vk::Result::NOT_READY));
    let waits = driver::with(|driver| driver.count("vkWaitForFences"));
    for _ in 0..3 {
        device.submit(|cmd| record(cmd, 25_000))?;
    }
    assert_eq!(driver::with(|driver| driver.count("vkWaitForFences")), waits);
    driver::recover();
    assert_eq!(sums.read::<[u32; 64]>()?[1][0], 11);
    Ok(())
}

fn devices_leave_room_for_each_other(_: &Device) -> Result {
    // Each is left with idle pools, which together would be more than lavapipe survives.
    let mut devices = Vec::new();
    for count in [30_000, 25_000, 14_000, 14_000] {
        let device = Device::builder().validation(false).build()?;
        let pipeline = compute(&device, "add.comp")?;
        let sums = device.buffer(4 * count)?;
        let source = device.buffer_from(&[10u32; 4])?;
        device.run(|cmd| {
            distinct(cmd, &pipeline, [&sums, &source], count)?;
            let call = cmd.compute(&pipeline).bind("sum", &sums).bind("source", &source);
            call.push("amount", 1).dispatch([1; 3])
        })?;
        assert_eq!(sums.read::<u32>()?[0], 11);
        devices.push(device);
    }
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
