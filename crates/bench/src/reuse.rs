//! What stays in memory over many frames, and after a burst.

use anyhow::Result;
use ashpipe::{Buffer, Commands, Device, ImageDescription, Pipeline, Target, vk};

use crate::hits::saxpy;
use crate::memory::{MIB, resident};
use crate::peers::{GROUP_SIZE, SAXPY};
use crate::transfers::device_buffer;

const SIZE: u64 = 4 * GROUP_SIZE as u64;
const BURST: u64 = 30_000;

struct Work<'d> {
    device: &'d Device,
    pipeline: Pipeline,
    x: Buffer,
    y: Buffer,
}

impl Work<'_> {
    fn dispatch(&self, cmd: &mut Commands, index: u64) -> ashpipe::Result {
        let call =
            cmd.compute(&self.pipeline).bind("x", self.x.range(SIZE * index..SIZE * (index + 1)));
        call.bind("y", &self.y).push("a", 3f32).dispatch([1, 1, 1])
    }

    /// Each makes a buffer, and is not waited for.
    fn frames(&self, count: usize) -> Result<()> {
        for _ in 0..count {
            let scratch = self.device.buffer(SIZE)?;
            self.device.submit(|cmd| {
                cmd.copy_buffer(&self.y, &scratch)?;
                self.dispatch(cmd, 0)
            })?;
        }
        Ok(self.device.wait_idle()?)
    }

    fn burst(&self) -> Result<()> {
        let device = self.device;
        device.run(|cmd| (0..BURST).try_for_each(|index| self.dispatch(cmd, index)))?;
        let image = device.image(ImageDescription::new(vk::Format::R8G8B8A8_UNORM, [1, 1]))?;
        device.run(|cmd| {
            (0..BURST).try_for_each(|_| cmd.render(&[Target::keep(&image)], |_| Ok(())))
        })?;

        let mut data = vec![1u8; 256 * MIB];
        let large = device_buffer(device, data.len());
        large.write(0, &data)?;
        large.read_into(&mut data)?;
        let many: Vec<_> = (0..256).map(|_| device_buffer(device, MIB)).collect();
        device.wait_idle()?;
        drop(many);
        Ok(())
    }
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let pipeline = saxpy(device, &*SAXPY, 0.5);
    let work = Work { device, pipeline, x: device.buffer(SIZE * BURST)?, y: device.buffer(SIZE)? };
    work.frames(1_000)?;
    let start = resident()?;
    let mut rows = Vec::new();
    let mut note = |when: &str| -> Result<()> {
        let growth = (resident()? as f64 - start as f64) / MIB as f64;
        rows.push([when.to_owned(), format!("{growth:+.1} MiB")]);
        Ok(())
    };
    work.frames(100_000)?;
    note("100,000 more frames")?;
    work.burst()?;
    note("a burst")?;
    work.frames(100)?;
    note("100 more frames")?;
    crate::print_table("Resident memory, from frame 1,000 on", ["after", "growth"], rows);
    Ok(())
}
