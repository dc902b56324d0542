//! Barriers, submissions, and what lives how long.

use std::sync::Barrier;

use ashpipe::{Device, Error, Target};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{Gate, Kit};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(readers_get_no_barrier_between_them),
        test!(a_pass_splits_for_a_dependent_draw_and_does_not_clear_again),
        test!(refused_commands_leave_the_recording_valid),
        test!(a_failed_recording_runs_nothing),
        Gate::allow(test!(submitting_does_not_wait_and_keeps_resources_alive)),
        Gate::allow(test!(recordings_take_effect_in_the_order_of_submission)),
        test!(threads_record_at_once),
    ]
}

fn readers_get_no_barrier_between_them(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let [source, first, second, third] =
        [kit.buffer(1)?, kit.buffer(0)?, kit.buffer(0)?, kit.buffer(0)?];
    device.run(|cmd| {
        kit.add(cmd, &first, &source, 1)?;
        kit.add(cmd, &second, &source, 2)?;
        cmd.copy_buffer(&source, &third)?;
        assert_eq!(cmd.barrier_count(), 0);
        cmd.fill(&source, 5)?;
        assert_eq!(cmd.barrier_count(), 1, "a write waits for the readers");
        kit.add(cmd, &device.buffer(64)?, &source, 0)?;
        kit.add(cmd, &device.buffer(64)?, &source, 0)?;
        assert_eq!(cmd.barrier_count(), 2, "only the first reader waits for the write");
        Ok(())
    })?;
    assert_eq!([first.read::<u32>()?, second.read()?, third.read()?], [[2; 16], [3; 16], [1; 16]]);
    Ok(())
}

fn a_pass_splits_for_a_dependent_draw_and_does_not_clear_again(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let even = kit.buffer(10)?;
    let odd = kit.buffer(0)?;
    let target = kit.image(0)?;
    device.run(|cmd| {
        cmd.render(&[Target::clear(&target, [99u32; 4])], |pass| {
            kit.store(pass, &odd, &even)?;
            kit.store(pass, &even, &odd)?;
            pass.graphics(&kit.store).bind("sum", &odd).bind("source", &even).draw(0..0, 0..1)
        })
    })?;
    assert_eq!([even.read::<u32>()?, target.read()?], [[12; 16], [11; 16]]);
    Ok(())
}

fn refused_commands_leave_the_recording_valid(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let picture = kit.image(4)?;
    let target = kit.image(0)?;
    let source = kit.buffer(1)?;
    let sum = kit.buffer(0)?;
    device.run(|cmd| {
        assert_error(cmd.copy_image(&picture, &picture), &["the same texels"]);
        assert_error(
            cmd.compute(&kit.add).bind("sum", &source).push("amount", 1).dispatch([1; 3]),
            &["not bound"],
        );
        assert_error(
            cmd.render(&[Target::keep(&picture)], |pass| kit.mix(pass, &picture, &source)),
            &["is a target"],
        );
        let abandoned = cmd.render(&[Target::keep(&target)], |pass| {
            assert_error(kit.mix(pass, &target, &source), &["is a target"]);
            kit.store(pass, &sum, &source)?;
            assert_error(kit.mix(pass, &target, &sum), &["is a target"]);
            kit.mix(pass, &picture, &sum)?;
            Err::<(), _>(Error::Usage("given up".into()))
        });
        assert_error(abandoned, &["given up"]);
        cmd.copy_image_to_buffer(&target, &source)
    })?;
    assert_eq!(source.read::<u32>()?, [4 ^ 2; 16]);
    Ok(())
}

fn a_failed_recording_runs_nothing(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(1)?;
    let buffer = kit.buffer(2)?;
    let outcome = device.run(|cmd| {
        cmd.render(&[Target::clear(&image, [9u32; 4])], |_| Ok(()))?;
        cmd.fill(&buffer, 9)?;
        cmd.fill(buffer.range(1..), 9)
    });
    assert_error(outcome, &["cannot be filled"]);
    assert_eq!([image.read::<u32>()?, buffer.read()?], [[1; 16], [2; 16]]);
    Ok(())
}

fn submitting_does_not_wait_and_keeps_resources_alive(device: &Device) -> Result {
    let result = device.buffer(64)?;
    device.wait_idle()?;
    let before = device.allocated_bytes();
    let gate = Gate::close(device)?;
    let submission = {
        let kit = Kit::new(device)?;
        let picture = kit.image(4)?;
        let source = kit.buffer(1)?;
        let target = kit.image(0)?;
        device.submit(|cmd| {
            cmd.render(&[Target::keep(&target)], |pass| kit.mix(pass, &picture, &source))?;
            cmd.copy_image_to_buffer(&target, &result)
        })?
    };
    device.context().next_frame();
    device.context().trim(0);
    assert!(!submission.is_done()?);
    assert!(device.allocated_bytes() > before);
    drop(gate);
    submission.wait()?;
    assert!(submission.is_done()?);
    assert_eq!(device.allocated_bytes(), before);
    assert_eq!(result.read::<u32>()?, [5; 16]);
    Ok(())
}

fn recordings_take_effect_in_the_order_of_submission(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let image = kit.image(1)?;
    let copy = kit.buffer(0)?;
    let gate = Gate::close(device)?;
    device.submit(|outer| {
        outer.copy_image_to_buffer(&image, &copy)?;
        device
            .submit(|inner| inner.render(&[Target::clear(&image, [2u32; 4])], |_| Ok(())))
            .map(drop)
    })?;
    drop(gate);
    assert_eq!(copy.read::<u32>()?, [2; 16]);
    Ok(())
}

fn threads_record_at_once(device: &Device) -> Result {
    const THREADS: usize = 4;
    const ROUNDS: usize = 25;
    let kit = Kit::new(device)?;
    let total = kit.buffer(0)?;
    let scratch = kit.buffer(0)?;
    let image = kit.image(0)?;
    let start = Barrier::new(THREADS);
    let count = || {
        start.wait();
        (0..ROUNDS).try_for_each(|_| {
            let submitted = device.submit(|cmd| {
                cmd.render(&[Target::keep(&image)], |pass| kit.store(pass, &scratch, &total))?;
                cmd.copy_image_to_buffer(&image, &scratch)?;
                kit.add(cmd, &total, &scratch, 1)
            });
            submitted.map(drop)
        })
    };
    std::thread::scope(|scope| {
        [(); THREADS]
            .map(|()| scope.spawn(count))
            .into_iter()
            .try_for_each(|thread| thread.join().expect("no panic"))
    })?;
    assert_eq!(total.read::<u32>()?, [(THREADS * ROUNDS) as u32; 16]);
    Ok(())
}
