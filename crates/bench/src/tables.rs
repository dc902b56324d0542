//! Using and changing a bindless table, small and large.

use std::time::Duration;

use anyhow::Result;
use ashpipe::{
    Buffer, DescriptorTable, Device, Image, ImageDescription, Overrides, Pipeline, PipelineBuilder,
    Submission, vk,
};

use crate::peers::TABLE;
use crate::timing::{self, Contender, interleave, timed};

const SIZES: [u32; 2] = [100, 100_000];
const DISPATCHES: u32 = 10;
const CHANGES: usize = 10;

struct Streamer<'d> {
    device: &'d Device,
    pipeline: Pipeline,
    table: DescriptorTable,
    result: Buffer,
    /// What each slot holds. Every entry is an image of its own.
    entries: Vec<Image>,
    spare: Vec<Image>,
    random: fastrand::Rng,
}

impl<'d> Streamer<'d> {
    fn new(device: &'d Device, size: u32) -> Result<Self> {
        let overrides = Overrides::new().table("textures", size);
        let pipeline = PipelineBuilder::from_spirv(device, &*TABLE).overrides(overrides).build()?;
        let table = device.descriptor_set(pipeline.layout(), 0).build_table()?;
        let mut entries = Vec::new();
        for _ in 0..size as usize + CHANGES {
            let description = ImageDescription::new(vk::Format::R8G8B8A8_UNORM, [1, 1]);
            entries.push(device.image_from(description, &[255u8; 4])?);
        }
        let spare = entries.split_off(size as usize);
        for image in &entries {
            table.add("textures", image)?;
        }
        let result = device.buffer(16)?;
        Ok(Self {
            device,
            pipeline,
            table,
            result,
            entries,
            spare,
            random: fastrand::Rng::with_seed(1),
        })
    }

    /// Replaces some entries, and removes and adds as many, anywhere in the table.
    fn change(&mut self) {
        for (number, image) in self.spare.iter_mut().enumerate() {
            let mut index = self.random.u32(..self.entries.len() as u32);
            if number % 2 == 0 {
                self.table.replace("textures", index, &*image).unwrap();
            } else {
                self.table.remove("textures", index).unwrap();
                index = self.table.add("textures", &*image).unwrap();
            }
            std::mem::swap(image, &mut self.entries[index as usize]);
        }
    }

    fn submit(&self) -> Submission {
        let submitted = self.device.submit(|cmd| {
            for index in 0..DISPATCHES {
                let call =
                    cmd.compute(&self.pipeline).table(&self.table).bind("result", &self.result);
                call.push("index", index).dispatch([1; 3])?;
            }
            Ok(())
        });
        submitted.unwrap()
    }

    /// The host's time for a frame, or the time to the end of the GPU's work.
    fn frame(&mut self, changes: bool, is_host_only: bool) -> Duration {
        let (host, submission) = timed(|| {
            if changes {
                self.change();
            }
            self.submit()
        });
        let (rest, ()) = timed(|| submission.wait().unwrap());
        if is_host_only { host } else { host + rest }
    }
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let mut streamers = Vec::new();
    for size in SIZES {
        streamers.push(Streamer::new(device, size)?);
    }
    for (changes, work) in [(false, "Using a table"), (true, "Changing 10 entries, and using it")] {
        for (is_host_only, how) in
            [(false, "to the end of the GPU's work"), (true, "the host's time")]
        {
            let mut contenders = Vec::new();
            for streamer in &mut streamers {
                let name = format!("{} entries", streamer.entries.len());
                contenders.push(Contender::self_timed(name, 1, move |_| {
                    streamer.frame(changes, is_host_only)
                }));
            }
            timing::print(&format!("{work}: {how}"), 1, &interleave(2000, contenders));
        }
    }
    Ok(())
}
