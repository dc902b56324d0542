//! Failures that no driver makes on demand.

use std::sync::mpsc;

use anyhow::ensure;
use ashpipe::vk::{self, Format};
use ashpipe::{BufferDescription, Device, Error, Feature, Geometry, Memory, RayInstance, Target};
use devicekit::driver::{self, Failure};
use devicekit::{Result, Test, assert_error, test};

use crate::support::Kit;

const OUT_OF_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(one_failure_of_any_call_is_survived),
        test!(a_lasting_failure_of_any_call_is_survived),
        test!(a_failed_submission_leaves_no_trace).intercepted(),
        test!(a_structure_outlives_a_failed_wait)
            .intercepted()
            .needs(Feature::RAY_TRACING_PIPELINE),
        test!(a_device_lost_in_submitting_stays_lost).intercepted(),
        test!(an_unknown_failure_to_submit_calls_for_a_new_device).intercepted(),
        test!(a_device_lost_in_waiting_is_an_error).intercepted(),
        test!(a_failed_allocation_is_an_error).intercepted(),
        test!(a_dropped_buffer_makes_room_for_the_next).intercepted(),
        test!(uncached_memory_is_read_through_a_copy),
        test!(a_busy_queue_holds_up_nothing_but_submissions),
    ]
}

/// Makes one of everything, and checks the results.
fn work(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let sum = device.buffer(BufferDescription::new(64).memory(Memory::Device))?;
    let source = kit.buffer(1)?;
    let picture = kit.image(4)?;
    let target = kit.image(0)?;
    source.range(..48).texels(Format::R32G32B32_UINT)?;
    let set = device.descriptor_set(kit.add.layout(), 1).bind("source", &source).build()?;
    device.run(|cmd| {
        cmd.compute(&kit.add).set(&set).bind("sum", &sum).push("amount", 1).dispatch([4, 1, 1])?;
        cmd.render(&[Target::keep(&target)], |pass| kit.mix(pass, &picture, &sum))
    })?;
    assert_eq!(sum.read::<u32>()?, [2; 16]);
    assert_eq!(target.read::<u32>()?, [6; 16]);
    Ok(())
}

/// Makes a device and works on it under `failure`, and then works on it again. Returns the function
/// that failed, and whether that was reported.
fn work_under(failure: Failure) -> Result<(Option<&'static str>, bool)> {
    let is_out_of_memory = |error: anyhow::Error| {
        let error = match error.downcast::<ashpipe::BuildError>() {
            Ok(error) => error.into(),
            Err(error) => error.downcast::<Error>()?,
        };
        ensure!(matches!(error, Error::OutOfMemory(_)), "{error}");
        Ok(())
    };
    driver::inject(failure);
    let device = match driver::intercepted(Device::builder().validation(true)).build() {
        Ok(device) => device,
        Err(error) => return is_out_of_memory(error.into()).map(|()| (driver::recover(), true)),
    };
    let outcome = work(&device);
    let function = driver::recover();
    let is_reported = outcome.is_err();
    outcome.or_else(is_out_of_memory)?;

    work(&device)?;
    device.wait_idle()?;
    assert_eq!(device.allocated_bytes(), 0, "after {function:?}");
    let messages = device.messages();
    drop(device);
    assert_eq!(messages.take(), [], "after {function:?}");
    Ok((function, is_reported))
}

fn one_failure_of_any_call_is_survived(_: &Device) -> Result {
    // A device is still being made, a recording is lost, or a pipeline's context has no queue.
    let is_final = |function: &str| {
        [
            "Enumerate",
            "Messenger",
            "CreateDevice",
            "EndCommandBuffer",
            "Layout",
            "Shader",
            "Pipeline",
        ]
        .iter()
        .any(|part| function.contains(part))
    };
    let failed = driver::fail_each_call(1, |failure| {
        let (function, is_reported) = work_under(failure)?;
        ensure!(!is_reported || function.is_some_and(is_final), "{function:?} was not tried again");
        Ok(function)
    })?;
    assert!(failed.len() >= 28 && failed.contains("vkQueueSubmit"), "{failed:?}");
    Ok(())
}

fn a_lasting_failure_of_any_call_is_survived(_: &Device) -> Result {
    let failed = driver::fail_each_call(usize::MAX, |failure| Ok(work_under(failure)?.0))?;
    assert!(failed.len() >= 28 && failed.contains("vkQueueSubmit"), "{failed:?}");
    Ok(())
}

/// The layer would object to a barrier from the layout that the lost commands were to leave.
fn a_failed_submission_leaves_no_trace(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(7)?;
    let buffer = kit.buffer(1)?;
    driver::inject(Failure::of("vkQueueSubmit", OUT_OF_MEMORY));
    let lost = device.submit(|cmd| {
        cmd.render(&[Target::clear(&image, [0u32; 4])], |_| Ok(()))?;
        cmd.fill(&buffer, 0)
    });
    assert_error(lost, &["out of memory", "vkQueueSubmit"]);
    driver::recover();
    assert_eq!(buffer.read::<u32>()?, [1; 16]);
    assert_eq!(image.read::<u32>()?, [7; 16]);
    Ok(())
}

fn a_structure_outlives_a_failed_wait(device: &Device) -> Result {
    let boxes = [Geometry::boxes(&[[[0.0; 3], [1.0; 3]]])];
    let failed = driver::fail_each_call(usize::MAX, |failure| {
        driver::inject(failure);
        let bottom = device.bottom_level(&boxes);
        let top = bottom.and_then(|bottom| device.top_level(&[RayInstance::new(&bottom)]));
        assert!(matches!(top, Ok(_) | Err(Error::OutOfMemory(_))), "{top:?}");
        Ok(driver::recover())
    })?;
    assert!(failed.contains("vkWaitForFences"), "{failed:?}");
    Ok(())
}

fn a_device_lost_in_submitting_stays_lost(device: &Device) -> Result {
    let buffer = device.buffer(BufferDescription::new(4).memory(Memory::Device))?;
    driver::inject(Failure::of("vkQueueSubmit", vk::Result::ERROR_DEVICE_LOST));
    assert!(matches!(device.submit(|cmd| cmd.fill(&buffer, 1)), Err(Error::DeviceLost)));
    driver::recover();
    assert!(matches!(buffer.read::<u32>(), Err(Error::DeviceLost)));
    assert!(matches!(device.wait_idle(), Err(Error::DeviceLost)));
    Ok(())
}

fn an_unknown_failure_to_submit_calls_for_a_new_device(device: &Device) -> Result {
    driver::inject(Failure { times: 1, ..Failure::of("vkQueueSubmit", vk::Result::ERROR_UNKNOWN) });
    for _ in 0..2 {
        assert_error(device.run(|_| Ok(())), &["a new one must be made"]);
    }
    Ok(())
}

fn a_device_lost_in_waiting_is_an_error(device: &Device) -> Result {
    driver::inject(Failure::of("vkWaitForFences", vk::Result::ERROR_DEVICE_LOST));
    assert!(matches!(device.run(|_| Ok(())), Err(Error::DeviceLost)));
    Ok(())
}

fn a_failed_allocation_is_an_error(device: &Device) -> Result {
    driver::inject(Failure::of("vkAllocateMemory", OUT_OF_MEMORY));
    assert!(matches!(device.buffer(16), Err(Error::OutOfMemory(_))));
    assert_eq!(device.allocated_bytes(), 0);
    Ok(())
}

fn a_dropped_buffer_makes_room_for_the_next(device: &Device) -> Result {
    const MIB: u64 = 1 << 20;
    driver::with(|driver| driver.memory_limit = Some(60 * MIB));
    let large = BufferDescription::new(40 * MIB).memory(Memory::Device);
    // Each is held by the submission that zeros it.
    for _ in 0..3 {
        device.buffer(large.clone())?;
    }
    let _held = device.buffer(large.clone())?;
    assert_error(device.buffer(large), &["out of memory"]);
    Ok(())
}

fn uncached_memory_is_read_through_a_copy(_: &Device) -> Result {
    driver::with(|driver| driver.is_discrete = true);
    let device = driver::intercepted(Device::builder()).build()?;
    let words: Vec<u32> = (0..4096).collect();
    let submissions = || driver::with(|driver| driver.count("vkQueueSubmit"));
    for (memory, copies) in [(Memory::Auto, 1), (Memory::Upload, 1), (Memory::Download, 0)] {
        let buffer = device.buffer_with(BufferDescription::default().memory(memory), &words)?;
        let before = submissions();
        assert_eq!(buffer.read::<u32>()?, words);
        assert_eq!(submissions() - before, copies, "{memory:?}");
    }
    Ok(())
}

/// Presenting borrows the queue in the same way, and may block until the display's next refresh.
fn a_busy_queue_holds_up_nothing_but_submissions(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let sum = kit.buffer(0)?;
    let source = kit.buffer(0)?;
    let earlier = device.submit(|cmd| cmd.fill(&source, 1))?;
    let (taken, is_taken) = mpsc::channel();
    std::thread::scope(|scope| -> Result {
        let (recorded, is_recorded) = mpsc::channel();
        scope.spawn(move || device.with_queue(|_| taken.send(()).map(|()| is_recorded.recv())));
        is_taken.recv()?;
        earlier.is_done()?;
        earlier.wait()?;
        Ok(device.run(|cmd| {
            kit.add(cmd, &sum, &source, 2)?;
            recorded.send(()).map_err(Error::other)
        })?)
    })?;
    assert_eq!(sum.read::<u32>()?, [3; 16]);
    Ok(())
}
