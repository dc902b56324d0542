//! Timers, counters and labels.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use ashpipe::vk::Format;
use ashpipe::{Commands, Device, Error, Feature, ImageDescription, Meter, PipelineBuilder, Target};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::{Gate, Kit, floats, ones, shader};

pub(crate) fn tests() -> Vec<Test> {
    let precise = Feature::OCCLUSION_QUERY_PRECISE;
    let statistics = Feature::PIPELINE_STATISTICS_QUERY;
    vec![
        test!(nested_scopes_are_timed_across_a_pass_that_resumes),
        Gate::allow(test!(readings_are_taken_without_waiting)),
        test!(samples_are_counted_across_passes_and_scopes).needs(precise).intercepted(),
        test!(statistics_sum_dispatches_and_draws).needs(statistics),
        test!(mesh_draws_are_counted_beside_others).needs(statistics).needs(Feature::MESH_SHADER),
        test!(every_view_is_counted).needs(precise),
        Gate::allow(test!(each_submission_of_a_list_has_its_own_readings).needs(precise)),
        test!(a_recording_can_have_thousands_of_scopes).needs(precise),
        test!(a_scope_that_fails_or_panics_leaves_the_recording_valid),
        test!(a_counter_that_panicked_ends_with_the_scope_about_it),
        test!(a_failure_of_any_call_loses_no_more_than_its_submission).intercepted(),
        test!(labels_nest_across_a_pass_that_resumes).intercepted(),
        test!(bad_meters_are_refused).device(|device| device.without(statistics)),
    ]
}

/// The name, depth and value of each reading.
fn taken<T>(meter: &Meter<T>) -> Result<Vec<(String, usize, T)>> {
    let readings = meter.take()?.into_iter();
    Ok(readings.map(|reading| (reading.name.to_string(), reading.depth, reading.value)).collect())
}

/// A pass of 16 pixels with this many draws, each of which makes it end and resume.
fn split_pass(cmd: &mut Commands, kit: &Kit, draws: usize) -> ashpipe::Result {
    let device = cmd.device();
    let image = device.image(ImageDescription::new(Format::R32_UINT, [4, 4]))?;
    let buffers = [device.buffer(64)?, device.buffer(64)?];
    cmd.render(&[Target::overwrite(&image)], |pass| {
        for draw in 0..draws {
            kit.store(pass, &buffers[draw % 2], &buffers[1 - draw % 2])?;
        }
        Ok(())
    })
}

fn nested_scopes_are_timed_across_a_pass_that_resumes(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let timer = device.timer()?;
    let image = kit.image(0)?;
    let [first, second] = [kit.buffer(0)?, kit.buffer(0)?];
    device.run(|cmd| {
        cmd.measure(&timer, "frame", |cmd| {
            cmd.measure(&timer, "sum", |cmd| kit.add(cmd, &first, &second, 1))?;
            cmd.render(&[Target::keep(&image)], |pass| {
                pass.measure(&timer, "draws", |pass| {
                    kit.store(pass, &second, &first)?;
                    kit.store(pass, &first, &second)
                })
            })
        })
    })?;
    let readings = taken(&timer)?;
    let names: Vec<_> = readings.iter().map(|(name, depth, _)| (name.as_str(), *depth)).collect();
    assert_eq!(names, [("frame", 0), ("sum", 1), ("draws", 1)]);
    let [frame, sum, draws] = [0, 1, 2].map(|index| readings[index].2);
    assert!(sum > Duration::ZERO && draws > Duration::ZERO && sum + draws <= frame, "{readings:?}");
    assert_eq!(taken(&timer)?, []);
    Ok(())
}

fn readings_are_taken_without_waiting(device: &Device) -> Result {
    let timer = device.timer()?;
    let buffer = device.buffer(4)?;
    let gate = Gate::close(device)?;
    for name in ["first", "second"] {
        device.submit(|cmd| cmd.measure(&timer, name, |cmd| cmd.fill(&buffer, 1)))?;
    }
    assert_eq!(timer.take()?, []);
    drop(gate);
    let [first, second] = &timer.take()?[..] else { panic!("there are two scopes") };
    assert_eq!([&*first.name, &*second.name], ["first", "second"]);
    assert!(first.submission < second.submission);
    Ok(())
}

fn samples_are_counted_across_passes_and_scopes(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let counter = device.sample_counter()?;
    let other = device.sample_counter()?;
    let tested = ones(device).depth_target(Format::D32_SFLOAT).depth_write(false).build()?;
    let color = device.image(floats([4, 1]))?;
    let depth = device
        .image_from(ImageDescription::new(Format::D32_SFLOAT, [4, 1]), &[1.0f32, 0.0, 1.0, 1.0])?;
    device.run(|cmd| {
        split_pass(cmd, &kit, 1)?;
        cmd.measure(&counter, "all", |cmd| {
            cmd.measure(&other, "split", |cmd| split_pass(cmd, &kit, 3))?;
            cmd.measure(&counter, "nothing", |_| Ok(()))?;
            cmd.render(&[Target::overwrite(&color), Target::keep(&depth)], |pass| {
                pass.graphics(&tested).draw(0..3, 0..1)?;
                pass.measure(&counter, "visible", |pass| pass.graphics(&tested).draw(0..3, 0..1))?;
                pass.raw()?;
                pass.graphics(&tested).draw(0..3, 0..1)
            })
        })?;
        split_pass(cmd, &kit, 1)
    })?;
    assert_eq!(driver::with(|driver| driver.passes.len()), 6);
    assert_eq!(
        taken(&counter)?,
        [("all".into(), 0, 57), ("nothing".into(), 1, 0), ("visible".into(), 1, 3)]
    );
    assert_eq!(taken(&other)?, [("split".into(), 0, 48)]);
    Ok(())
}

fn statistics_sum_dispatches_and_draws(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let counter = device.statistics_counter()?;
    let [first, second] = [kit.buffer(0)?, kit.buffer(0)?];
    device.run(|cmd| {
        cmd.measure(&counter, "all", |cmd| {
            kit.add(cmd, &first, &second, 1)?;
            split_pass(cmd, &kit, 3)?;
            kit.add(cmd, &second, &first, 1)
        })
    })?;
    let all = counter.take()?[0].value;
    assert_eq!(all.compute_shader_invocations, 32);
    assert_eq!([all.input_assembly_vertices, all.input_assembly_primitives], [9, 3]);
    assert!(all.vertex_shader_invocations >= 9 && all.fragment_shader_invocations >= 48, "{all:?}");
    Ok(())
}

fn mesh_draws_are_counted_beside_others(device: &Device) -> Result {
    let plain = ones(device).build()?;
    let mesh = PipelineBuilder::from_spirv(device, &shader("columns.mesh"))
        .stage(&shader("one.frag"))
        .color_target(Format::R32_SFLOAT)
        .build()?;
    let counter = device.statistics_counter()?;
    let image = device.image(floats([4, 4]))?;
    device.run(|cmd| {
        cmd.render(&[Target::overwrite(&image)], |pass| {
            pass.measure(&counter, "both", |pass| {
                pass.graphics(&plain).draw(0..3, 0..1)?;
                pass.graphics(&mesh).draw_mesh([2, 1, 1])?;
                pass.graphics(&plain).draw(0..3, 0..1)
            })
        })
    })?;
    let both = counter.take()?[0].value;
    assert_eq!(both.input_assembly_vertices, 6);
    assert!(both.fragment_shader_invocations > 32, "{both:?}");
    let has_meshes = device.context().abilities().has(Feature::MESH_SHADER_QUERIES);
    assert_eq!(both.mesh_shader_invocations, if has_meshes { 2 } else { 0 });
    Ok(())
}

fn every_view_is_counted(device: &Device) -> Result {
    let pipeline = ones(device).view_mask(0b111).build()?;
    let counter = device.sample_counter()?;
    let timer = device.timer()?;
    let image = device.image(floats([2, 1]).array(3))?;
    // This leaves timestamps in the memory that the counts will come back through.
    device.run(|cmd| (0..8).try_for_each(|_| cmd.measure(&timer, "earlier", |_| Ok(()))))?;
    timer.take()?;
    device.run(|cmd| {
        cmd.measure(&counter, "alone", |cmd| {
            cmd.render(&[Target::overwrite(&image)], |pass| {
                pass.graphics(&pipeline).draw(0..3, 0..1)
            })
        })
    })?;
    assert_eq!(taken(&counter)?, [("alone".into(), 0, 6)]);

    // There are enough to come to the end of a pool, whose size three does not divide.
    device.run(|cmd| {
        cmd.render(&[Target::overwrite(&image)], |pass| {
            for _ in 0..50 {
                pass.measure(&timer, "views", |pass| {
                    pass.measure(&counter, "views", |pass| {
                        pass.graphics(&pipeline).draw(0..3, 0..1)
                    })
                })?;
            }
            Ok(())
        })
    })?;
    assert_eq!(taken(&counter)?, vec![("views".into(), 0, 6); 50]);
    assert_eq!(timer.take()?.len(), 50);
    Ok(())
}

fn each_submission_of_a_list_has_its_own_readings(device: &Device) -> Result {
    let pipeline = ones(device).build()?;
    let counter = device.sample_counter()?;
    let image = device.image(floats([2, 1]))?;
    let arguments = device.buffer(16)?;
    let list = device.record(|cmd| {
        cmd.measure(&counter, "list", |cmd| {
            cmd.render(&[Target::overwrite(&image)], |pass| {
                pass.graphics(&pipeline).draw_indirect(&arguments, 1)
            })
        })
    })?;
    let gate = Gate::close(device)?;
    for instances in 1..=3 {
        device.submit(|cmd| cmd.write(&arguments, 0, &[3u32, instances, 0, 0]))?;
        list.submit()?;
    }
    drop(list);
    drop(gate);
    let counts: Vec<_> = counter.take()?.iter().map(|reading| reading.value).collect();
    assert_eq!(counts, [2, 4, 6]);
    Ok(())
}

fn a_recording_can_have_thousands_of_scopes(device: &Device) -> Result {
    let pipeline = ones(device).build()?;
    let counter = device.sample_counter()?;
    let image = device.image(floats([1, 1]))?;
    // The second recording takes over the pools of the first.
    for _ in 0..2 {
        device.run(|cmd| {
            cmd.render(&[Target::overwrite(&image)], |pass| {
                for object in 0..2500 {
                    pass.measure(&counter, "object", |pass| {
                        pass.graphics(&pipeline).draw(0..3, 0..object % 3)
                    })?;
                }
                Ok(())
            })
        })?;
        assert!(
            counter
                .take()?
                .iter()
                .map(|reading| reading.value)
                .eq((0..2500).map(|object| object % 3))
        );
    }
    Ok(())
}

fn a_scope_that_fails_or_panics_leaves_the_recording_valid(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let timer = device.timer()?;
    let counter = device.sample_counter()?;
    let fail = |cmd: &mut Commands| {
        split_pass(cmd, &kit, 1)?;
        Err::<(), _>(Error::other("on purpose"))
    };
    assert_error(device.run(|cmd| cmd.measure(&timer, "never submitted", fail)), &["on purpose"]);
    device.run(|cmd| {
        assert_error(cmd.measure(&timer, "failed", fail), &["on purpose"]);
        let panics = AssertUnwindSafe(|| {
            cmd.measure(&counter, "panicked", |cmd| -> ashpipe::Result {
                split_pass(cmd, &kit, 1)?;
                resume_unwind(Box::new(()))
            })
        });
        assert!(catch_unwind(panics).is_err());
        split_pass(cmd, &kit, 1)
    })?;
    let names: Vec<_> = taken(&timer)?.into_iter().map(|(name, ..)| name).collect();
    assert_eq!(names, ["failed"]);
    assert_eq!(taken(&counter)?, []);
    Ok(())
}

fn a_counter_that_panicked_ends_with_the_scope_about_it(device: &Device) -> Result {
    let pipeline = ones(device).build()?;
    let image = device.image(floats([2, 1]))?;
    let timer = device.timer()?;
    let counter = device.sample_counter()?;
    device.run(|cmd| {
        cmd.render(&[Target::overwrite(&image)], |pass| {
            pass.measure(&timer, "outer", |pass| {
                let panics = AssertUnwindSafe(|| {
                    pass.measure(&counter, "panicked", |pass| -> ashpipe::Result {
                        pass.graphics(&pipeline).draw(0..3, 0..1)?;
                        resume_unwind(Box::new(()))
                    })
                });
                assert!(catch_unwind(panics).is_err());
                Ok(())
            })?;
            pass.measure(&counter, "later", |pass| pass.graphics(&pipeline).draw(0..3, 0..1))
        })
    })?;
    let [(name, depth, samples)] = &taken(&counter)?[..] else { panic!("one scope has ended") };
    assert_eq!((name.as_str(), *depth), ("later", 0));
    assert_ne!(*samples, 0);
    Ok(())
}

fn a_failure_of_any_call_loses_no_more_than_its_submission(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let timer = device.timer()?;
    let counter = device.sample_counter()?;
    let frame = |cmd: &mut Commands| {
        cmd.measure(&timer, "time", |cmd| {
            cmd.measure(&counter, "count", |cmd| split_pass(cmd, &kit, 2))
        })
    };
    let failed = driver::fail_each_call(usize::MAX, |failure| {
        device.release_idle_memory()?;
        driver::inject(failure);
        let submitted = device.submit(frame);
        let function = driver::recover();
        device.wait_idle()?;
        assert!(matches!(submitted, Ok(_) | Err(Error::OutOfMemory(_))), "{submitted:?}");
        assert_eq!(
            [timer.take()?.len(), counter.take()?.len()],
            [usize::from(submitted.is_ok()); 2]
        );
        Ok(function)
    })?;
    assert!(failed.contains("vkCreateQueryPool"));
    Ok(())
}

fn labels_nest_across_a_pass_that_resumes(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let timer = device.timer()?;
    let image = kit.image(0)?;
    let [first, second] = [kit.buffer(0)?, kit.buffer(0)?];
    let value = device.run(|cmd| {
        cmd.measure(&timer, "frame", |cmd| {
            cmd.label("a\0b", |_| Ok(()))?;
            cmd.render(&[Target::keep(&image)], |pass| {
                kit.store(pass, &second, &first)?;
                pass.label("draw", |pass| kit.store(pass, &first, &second).map(|()| 7))
            })
        })
    })?;
    assert_eq!(value, 7);
    let labels = driver::with(|driver| driver.labels.clone());
    let labels: Vec<_> = labels.iter().map(Option::as_deref).collect();
    // Each command buffer ends as many as it begins. The second draw makes the pass resume.
    let [frame, draw] = [Some("frame"), Some("draw")];
    let before = [frame, Some("a b"), None];
    let begun = [None, frame, draw];
    let resumed = [None, frame, None, draw, None, None];
    assert_eq!(labels, [&before[..], &begun, &resumed].concat());
    Ok(())
}

fn bad_meters_are_refused(device: &Device) -> Result {
    assert_error(device.statistics_counter(), &["pipelineStatisticsQuery"]);
    let foreign = Device::new()?.timer()?;
    assert_error(
        device.run(|cmd| cmd.measure(&foreign, "frame", |_| Ok(()))),
        &["the meter for `frame` belongs to another device"],
    );
    Ok(())
}
