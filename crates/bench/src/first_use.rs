//! A first build, to the end of its first dispatch or draw. Some drivers compile only then.

use anyhow::Result;
use ashpipe::{Device, ImageDescription, PipelineBuilder, Target, vk};

use crate::hits::saxpy;
use crate::peers::raw::{Dispatcher, Painter, Program};
use crate::peers::{FRAGMENT, GROUP_SIZE, SAXPY, VERTEX};
use crate::timing::{self, Contender, interleave, timed};

const ROUNDS: usize = 500;

pub(crate) fn dispatch(device: &Device) -> Result<()> {
    let x = device.buffer_from(&[1.0f32; GROUP_SIZE as usize])?;
    let y = device.buffer_from(&[2.0f32; GROUP_SIZE as usize])?;
    let mut dispatcher = Dispatcher::new(device, 1);
    let raw = |_| {
        dispatcher.free_sets();
        let (time, _replaced) = timed(|| {
            let replaced = dispatcher.rebuild();
            dispatcher.allocate_sets(1);
            dispatcher.record(x.raw(), y.raw(), x.size());
            dispatcher.submit();
            replaced
        });
        time
    };
    let ours = |_| {
        let (time, _) = timed(|| {
            let pipeline = saxpy(device, &*SAXPY, 0.5);
            let job = device.run(|cmd| {
                cmd.compute(&pipeline).bind("x", &x).bind("y", &y).push("a", 3.0).dispatch([1; 3])
            });
            job.unwrap();
        });
        forget_pipelines(device);
        time
    };
    let contenders =
        vec![Contender::self_timed("raw ash", 1, raw), Contender::self_timed("ashpipe", 1, ours)];
    timing::print_with_excess("First build and dispatch", 1, &interleave(ROUNDS, contenders));
    Ok(())
}

pub(crate) fn draw(device: &Device) -> Result<()> {
    const SIDE: u32 = 16;
    let description = ImageDescription::new(vk::Format::R8G8B8A8_UNORM, [SIDE; 2]);
    let raw_target = device.image(description.clone())?;
    let target = device.image(description)?;
    let corners =
        [[0.0f32, -0.7, 1.0, 0.0, 0.0], [0.7, 0.7, 0.0, 1.0, 0.0], [-0.7, 0.7, 0.0, 0.0, 1.0]];
    let vertices = device.buffer_from(&corners)?;
    let mut painter = Painter::new(device);
    let raw = |_| {
        let (time, _built) = timed(|| {
            let program = Program::triangle(device.raw());
            let pipeline = program.graphics(None, None);
            painter.draw(&pipeline, &vertices, &raw_target, SIDE);
            (pipeline, program)
        });
        time
    };
    let ours = |_| {
        let (time, _) = timed(|| {
            let builder = PipelineBuilder::from_spirv(device, &*VERTEX).stage(&*FRAGMENT);
            let pipeline = builder.color_target(target.format()).build().unwrap();
            let job = device.run(|cmd| {
                cmd.render(&[Target::clear(&target, [0.0; 4])], |pass| {
                    pass.graphics(&pipeline).vertices(&vertices).draw(0..3, 0..1)
                })
            });
            job.unwrap();
        });
        forget_pipelines(device);
        time
    };
    let contenders =
        vec![Contender::self_timed("raw ash", 1, raw), Contender::self_timed("ashpipe", 1, ours)];
    timing::print_with_excess("First build and draw", 1, &interleave(ROUNDS, contenders));
    Ok(())
}

/// So that the next build is a first one.
fn forget_pipelines(device: &Device) {
    device.context().trim(0);
    assert_eq!(device.context().statistics().pipelines, 0);
}
