//! Commands that are recorded once, and submitted many times.

use ashpipe::{Device, Error, Memory, Target, Uniform};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{Gate, Kit, buffer_in, calls, compute};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        Gate::allow(test!(a_list_runs_each_time_and_outlives_its_handle)),
        test!(a_list_sees_new_contents_but_keeps_its_own_data),
        test!(submitting_again_records_nothing).intercepted(),
        test!(threads_submit_one_list),
        test!(a_failed_recording_gives_no_list),
    ]
}

fn a_list_runs_each_time_and_outlives_its_handle(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let total = kit.buffer(0)?;
    let before = device.allocated_bytes();
    let list = device.record(|cmd| {
        let scratch = device.buffer(64)?;
        let image = kit.image(0).map_err(Error::other)?;
        cmd.render(&[Target::keep(&image)], |pass| kit.store(pass, &scratch, &total))?;
        cmd.copy_image_to_buffer(&image, &scratch)?;
        kit.add(cmd, &total, &scratch, 1)
    })?;
    assert_eq!(total.read::<u32>()?, [0; 16]);
    list.run()?;
    let gate = Gate::close(device)?;
    for _ in 0..10 {
        list.submit()?;
    }
    drop(list);
    drop(gate);
    assert_eq!(total.read::<u32>()?, [11; 16]);
    device.wait_idle()?;
    assert_eq!(device.allocated_bytes(), before);
    Ok(())
}

fn a_list_sees_new_contents_but_keeps_its_own_data(device: &Device) -> Result {
    let pipeline = compute(device, "uniforms.comp")?;
    let result = device.buffer(16)?;
    let term = buffer_in(device, Memory::Device, 16)?;
    let list = device.record(|cmd| {
        let call = cmd.compute(&pipeline).bind("result", &result).bind("terms", &term);
        call.bind_element("terms", 1, Uniform(&[7f32; 4])).dispatch([1; 3])
    })?;
    for value in 0..100 {
        term.write(0, &[value as f32; 4])?;
        list.submit()?;
        assert_eq!(result.read::<f32>()?, [70.0 + value as f32; 4]);
    }
    Ok(())
}

fn submitting_again_records_nothing(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let even = kit.buffer(0)?;
    let odd = kit.buffer(0)?;
    let list = device.record(|cmd| {
        kit.add(cmd, &odd, &even, 1)?;
        kit.add(cmd, &even, &odd, 1)
    })?;
    list.run()?;
    let begun = calls("vkBeginCommandBuffer");
    for _ in 0..200 {
        list.run()?;
    }
    assert_eq!(calls("vkBeginCommandBuffer"), begun);
    assert_eq!(even.read::<u32>()?, [402; 16]);
    Ok(())
}

fn threads_submit_one_list(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let total = kit.buffer(0)?;
    let scratch = kit.buffer(0)?;
    let list = device.record(|cmd| {
        cmd.copy_buffer(&total, &scratch)?;
        kit.add(cmd, &total, &scratch, 1)
    })?;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..25).for_each(|_| drop(list.submit().expect("a submission"))));
        }
    });
    assert_eq!(total.read::<u32>()?, [100; 16]);
    Ok(())
}

fn a_failed_recording_gives_no_list(device: &Device) -> Result {
    let buffer = device.buffer(8)?;
    assert_error(device.record(|cmd| cmd.fill(buffer.range(1..), 9)), &["cannot be filled"]);
    Ok(())
}
