//! Recording and submitting dispatches.

use std::time::{Duration, Instant};

use anyhow::Result;
use ashpipe::{Commands, Device, Submission};

use crate::hits::saxpy;
use crate::peers::graph::VkGraph;
use crate::peers::raw::Dispatcher;
use crate::peers::vulkano::Vulkano;
use crate::peers::{GROUP_SIZE, SAXPY};
use crate::timing::{self, Contender, interleave, timed};

const DISPATCHES: u32 = 10_000;

/// How long it takes to record [`DISPATCHES`] of `dispatch`. Running them is not timed.
fn time_recording(
    device: &Device,
    dispatch: impl Fn(&mut Commands, u32) -> ashpipe::Result,
) -> Duration {
    let record = |cmd: &mut Commands| {
        let start = Instant::now();
        for index in 0..DISPATCHES {
            dispatch(cmd, index)?;
        }
        Ok(start.elapsed())
    };
    device.run(record).unwrap()
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let pipeline = saxpy(device, &*SAXPY, 0.5);
    let size = 4 * u64::from(GROUP_SIZE);
    let x = device.buffer(size)?;
    let y = device.buffer(size)?;
    let dispatch = |cmd: &mut Commands| {
        cmd.compute(&pipeline).bind("x", &x).bind("y", &y).push("a", 3f32).dispatch([1, 1, 1])
    };

    // Dispatches that bind the same share a set, so each of these reads a range of its own.
    let ranges = device.buffer(size * u64::from(DISPATCHES))?;
    let dispatch_on_range = |cmd: &mut Commands, index: u32| {
        let start = size * u64::from(index);
        let call = cmd.compute(&pipeline).bind("x", ranges.range(start..start + size));
        call.bind("y", &y).push("a", 3f32).dispatch([1, 1, 1])
    };
    let mut raw = Dispatcher::new(device, DISPATCHES);
    let mut allocating = Dispatcher::new(device, DISPATCHES);
    let contenders = vec![
        Contender::self_timed("raw ash, reusing its sets", 1, |_| {
            let (time, ()) = timed(|| raw.record(ranges.raw(), y.raw(), size));
            raw.submit();
            time
        }),
        Contender::self_timed("ashpipe", 1, |_| time_recording(device, dispatch_on_range)),
        Contender::self_timed("ashpipe, all binding the same", 1, |_| {
            time_recording(device, |cmd, _| dispatch(cmd))
        }),
        Contender::self_timed("raw ash, allocating its sets", 1, |_| {
            allocating.free_sets();
            let (time, ()) = timed(|| {
                allocating.allocate_sets(DISPATCHES);
                allocating.record(ranges.raw(), y.raw(), size);
            });
            allocating.submit();
            time
        }),
    ];
    timing::print(
        "Recording each of 10,000 dispatches",
        DISPATCHES as usize,
        &interleave(20, contenders),
    );

    let record =
        |cmd: &mut Commands| (0..1_000).try_for_each(|index| dispatch_on_range(cmd, index));
    let list = device.record(record)?;
    let host_time = |submit: &dyn Fn() -> ashpipe::Result<Submission>| {
        let (time, submission) = timed(|| submit().unwrap());
        submission.wait().unwrap();
        time
    };
    let contenders = vec![
        Contender::self_timed("recorded anew", 1, |_| host_time(&|| device.submit(record))),
        Contender::self_timed("submitted again", 1, |_| host_time(&|| list.submit())),
    ];
    timing::print("The host's time for 1,000 of them", 1, &interleave(100, contenders));

    let mut raw = Dispatcher::new(device, 1);
    let vulkano = Vulkano::new(device)?;
    let graph = VkGraph::new(device)?;
    let contenders = vec![
        Contender::new("raw ash", || {
            raw.record(x.raw(), y.raw(), size);
            raw.submit();
        }),
        Contender::new("ashpipe", || device.run(dispatch).unwrap()),
        Contender::new("vulkano 0.35", vulkano.dispatcher()),
        Contender::new("vk-graph 0.14", graph.dispatcher()),
    ];
    timing::print("One dispatch, submitted and waited for", 1, &interleave(2000, contenders));
    Ok(())
}
