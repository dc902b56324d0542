//! Random chains of commands match a model on the CPU, and the validation layer sees no hazard.

use std::ops::Range;

use ashpipe::vk::Format;
use ashpipe::{
    Buffer, BufferRange, Commands, DescriptorSet, Device, Image, ImageDescription, Memory,
    Overrides, Pass, Target,
};
use devicekit::{Result, Test, test};
use fastrand::Rng;

use crate::support::{ALIGNED, Gate, Kit, Streamed, Words, buffer_in};

/// How many buffers there are, and how many views. Few make for many hazards.
const COUNT: usize = 4;
/// Shaders are given [`Words`] at two places in each buffer. Slot `n` is in buffer `n % COUNT`.
const SLOTS: usize = 2 * COUNT;
const WORDS_IN_BUFFER: usize = ALIGNED as usize / 4 + 16;
/// Enough for an array to be ordered as a whole.
const ARRAY_LENGTH: usize = 20;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(within_one_recording),
        Gate::allow(test!(across_submissions)),
        Gate::allow(test!(submitted_again)),
        Streamed::allow(test!(through_large_arrays)),
    ]
}

fn within_one_recording(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    for seed in 0..20 {
        let mut world = World::new(device, &kit, seed)?;
        device.run(|cmd| world.steps(cmd, 60))?;
        world.check()?;
    }
    Ok(())
}

fn across_submissions(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    for seed in 100..112 {
        World::new(device, &kit, seed)?.submit_and_check(device, 4)?;
    }
    Ok(())
}

fn through_large_arrays(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    // Neither is partly bound, so the layer holds every element to its rules.
    let arrays = Streamed::new(device, &Overrides::new().default_count(ARRAY_LENGTH as u32))?;
    for seed in 200..220 {
        let mut world = World::new(device, &kit, seed)?;
        world.add_arrays(device, &arrays)?;
        world.submit_and_check(device, 10)?;
    }
    Ok(())
}

fn submitted_again(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    for seed in 300..312 {
        let mut world = World::new(device, &kit, seed)?;
        let mut lists = Vec::new();
        let before = (world.in_buffers, world.in_images);
        for number in 0..3 {
            world.random.seed(seed + 1000 * number);
            lists.push(device.record(|cmd| world.steps(cmd, 5))?);
        }
        (world.in_buffers, world.in_images) = before;

        let mut random = Rng::with_seed(seed);
        device.wait_idle()?;
        let gate = Gate::close(device)?;
        for _ in 0..12 {
            let number = random.u64(..3);
            lists[number as usize].submit()?;
            // The same steps are applied to the model, and their commands thrown away.
            world.random.seed(seed + 1000 * number);
            device.record(|cmd| world.steps(cmd, 5))?;
        }
        drop(gate);
        world.check()?;
    }
    Ok(())
}

/// A kept set whose element `n` has image `n % COUNT` and slot `n % SLOTS`.
struct Arrays<'k> {
    pipelines: &'k Streamed,
    set: DescriptorSet,
    /// What is computed or drawn from them. Neither is among them.
    sum: Buffer,
    target: Image,
}

/// Resources, each beside what it should hold.
struct World<'k> {
    kit: &'k Kit,
    seed: u64,
    random: Rng,
    buffers: Vec<Buffer>,
    in_buffers: [[u32; WORDS_IN_BUFFER]; COUNT],
    /// Two layers of one storage image, then two of a later mip level of a plain one.
    images: [Image; COUNT],
    in_images: [Words; COUNT],
    /// Set `n` has image `n` and slot `n`, for mixing.
    sets: Vec<DescriptorSet>,
    arrays: Option<Arrays<'k>>,
}

fn words_of(slot: usize) -> Range<usize> {
    let start = slot / COUNT * ALIGNED as usize / 4;
    start..start + 16
}

fn word_range(buffer: &Buffer, words: Range<usize>) -> BufferRange<'_> {
    buffer.range(4 * words.start as u64..4 * words.end as u64)
}

impl<'k> World<'k> {
    fn new(device: &Device, kit: &'k Kit, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let in_buffers = [(); COUNT].map(|()| [(); WORDS_IN_BUFFER].map(|()| random.u32(..)));
        let in_images = [(); COUNT].map(|()| [(); 16].map(|()| random.u32(..)));
        let storage =
            device.image(ImageDescription::new(Format::R32_UINT, [4, 4]).array(2).storage())?;
        let sampled =
            device.image(ImageDescription::new(Format::R32_UINT, [8, 8]).array(2).mip_levels(2))?;
        let sampled = sampled.mip_levels(1..2)?;
        let images = [storage.layer(0)?, storage.layer(1)?, sampled.layer(0)?, sampled.layer(1)?];
        let mut buffers = Vec::new();
        let mut sets = Vec::new();
        for (n, memory) in
            [Memory::Device, Memory::Auto, Memory::Upload, Memory::Download].into_iter().enumerate()
        {
            let buffer = buffer_in(device, memory, 4 * WORDS_IN_BUFFER as u64)?;
            buffer.write(0, &in_buffers[n])?;
            images[n].write(&in_images[n])?;
            let set = device
                .descriptor_set(kit.mix.layout(), 0)
                .bind("source", word_range(&buffer, words_of(n)));
            sets.push(set.bind("picture", (&images[n], &kit.sampler)).build()?);
            buffers.push(buffer);
        }
        Ok(Self { kit, seed, random, buffers, in_buffers, images, in_images, sets, arrays: None })
    }

    fn add_arrays(&mut self, device: &Device, pipelines: &'k Streamed) -> Result {
        let mut set = device.descriptor_set(&pipelines.layout, 0);
        for n in 0..ARRAY_LENGTH {
            set = set.bind_element(
                "pictures",
                n as u32,
                (&self.images[n % COUNT], &self.kit.sampler),
            );
            set = set.bind_element("sources", n as u32, self.slot(n % SLOTS));
        }
        let sum = self.kit.buffer(0)?;
        self.arrays =
            Some(Arrays { pipelines, set: set.build()?, sum, target: self.kit.image(0)? });
        Ok(())
    }

    fn slot(&self, slot: usize) -> BufferRange<'_> {
        word_range(&self.buffers[slot % COUNT], words_of(slot))
    }

    fn in_slot(&mut self, slot: usize) -> &mut Words {
        (&mut self.in_buffers[slot % COUNT][words_of(slot)]).try_into().expect("16 words")
    }

    fn other_than(&mut self, taken: usize, count: usize) -> usize {
        (taken + self.random.usize(1..count)) % count
    }

    fn any_words(&mut self) -> Range<usize> {
        let start = self.random.usize(..WORDS_IN_BUFFER);
        start..self.random.usize(start + 1..=WORDS_IN_BUFFER)
    }

    /// Makes submissions of fewer than `most_steps` commands, with the host's writes in between.
    fn submit_and_check(&mut self, device: &Device, most_steps: u32) -> Result {
        for _ in 0..3 {
            device.wait_idle()?;
            // Work that has finished needs no barrier, so none of this may.
            let _gate = Gate::close(device)?;
            for _ in 0..12 {
                let steps = self.random.u32(1..most_steps);
                device.submit(|cmd| self.steps(cmd, steps))?;
                while self.random.bool() {
                    self.write_from_host()?;
                }
            }
        }
        self.check()
    }

    fn write_from_host(&mut self) -> Result {
        let value = self.random.u32(..);
        if self.random.bool() {
            let image = self.random.usize(..COUNT);
            self.in_images[image] = [value; 16];
            return Ok(self.images[image].write(&self.in_images[image])?);
        }
        // The other buffers are mapped, and would wait for the gate.
        let words = self.any_words();
        self.in_buffers[0][words.clone()].fill(value);
        Ok(self.buffers[0].write(4 * words.start as u64, &self.in_buffers[0][words])?)
    }

    fn steps(&mut self, cmd: &mut Commands, count: u32) -> ashpipe::Result {
        for _ in 0..count {
            if self.arrays.is_some() && self.random.u32(..3) == 0 {
                self.use_arrays(cmd)?;
            } else {
                self.step(cmd)?;
            }
        }
        Ok(())
    }

    /// Records one random command, and applies it to the model.
    fn step(&mut self, cmd: &mut Commands) -> ashpipe::Result {
        let to = self.random.usize(..SLOTS);
        let from = self.other_than(to, SLOTS);
        let image = self.random.usize(..COUNT);
        let value = self.random.u32(..);
        let source = *self.in_slot(from);
        match self.random.u32(..17) {
            0..4 => {
                *self.in_slot(to) = source.map(|word| word.wrapping_add(value));
                self.kit.add(cmd, self.slot(to), self.slot(from), value)
            }
            4..6 => {
                let image = image % 2;
                let blend = |old: u32, new| old.wrapping_mul(3).wrapping_add(new);
                self.in_images[image] = zip(self.in_images[image], source, blend);
                let call = cmd.compute(&self.kit.blend).bind("canvas", &self.images[image]);
                call.bind("source", self.slot(from)).dispatch([1; 3])
            }
            6 => {
                *self.in_slot(to) = source;
                cmd.copy_buffer(self.slot(from), self.slot(to))
            }
            7 => {
                self.in_images[image] = source;
                cmd.copy_buffer_to_image(self.slot(from), &self.images[image])
            }
            8 => {
                *self.in_slot(to) = self.in_images[image];
                cmd.copy_image_to_buffer(&self.images[image], self.slot(to))
            }
            9 => {
                let other = self.other_than(image, COUNT);
                self.in_images[image] = self.in_images[other];
                cmd.copy_image(&self.images[other], &self.images[image])
            }
            10..12 => {
                let words = self.any_words();
                self.in_buffers[to % COUNT][words.clone()].fill(value);
                cmd.fill(word_range(&self.buffers[to % COUNT], words), value)
            }
            12 => {
                self.in_images[image] = [value; 16];
                cmd.clear(&self.images[image], [value; 4])
            }
            _ => {
                let target = self.images[image].clone();
                let draws = self.random.u32(1..6);
                cmd.render(&[Target::keep(&target)], |pass| {
                    (0..draws).try_for_each(|_| self.draw(pass, image))
                })
            }
        }
    }

    fn draw(&mut self, pass: &mut Pass, target: usize) -> ashpipe::Result {
        let picture = self.other_than(target, COUNT);
        let from = self.random.usize(..SLOTS);
        let source = *self.in_slot(from);
        match self.random.u32(..4) {
            0 => {
                let to = self.other_than(from, SLOTS);
                self.in_images[target] = source;
                *self.in_slot(to) = source.map(|word| word.wrapping_add(1));
                self.kit.store(pass, self.slot(to), self.slot(from))
            }
            1 => {
                self.in_images[target] = zip(self.in_images[picture], source, |a, b| a ^ b);
                self.kit.mix(pass, &self.images[picture], self.slot(from))
            }
            _ => {
                self.in_images[target] =
                    zip(self.in_images[picture], *self.in_slot(picture), |a, b| a ^ b);
                pass.graphics(&self.kit.mix).set(&self.sets[picture]).draw(0..3, 0..1)
            }
        }
    }

    /// Mixes an element of each array, in a dispatch or a draw, and copies that to a slot.
    fn use_arrays(&mut self, cmd: &mut Commands) -> ashpipe::Result {
        let picks = [(); 2].map(|()| self.random.u32(..ARRAY_LENGTH as u32));
        let to = self.random.usize(..SLOTS);
        let is_dispatch = self.random.bool();
        let source = *self.in_slot(picks[1] as usize % SLOTS);
        *self.in_slot(to) = zip(self.in_images[picks[0] as usize % COUNT], source, |a, b| a ^ b);

        let Some(Arrays { pipelines, set, sum, target }) = &self.arrays else { return Ok(()) };
        if is_dispatch {
            cmd.compute(&pipelines.compute)
                .set(set)
                .bind("sum", sum)
                .push_all(&picks)
                .dispatch([1; 3])?;
            return cmd.copy_buffer(sum, self.slot(to));
        }
        cmd.render(&[Target::keep(target)], |pass| {
            pass.graphics(&pipelines.draw).set(set).push_all(&picks).draw(0..3, 0..1)
        })?;
        cmd.copy_image_to_buffer(target, self.slot(to))
    }

    fn check(&self) -> Result {
        let seed = self.seed;
        for n in 0..COUNT {
            assert_eq!(
                self.buffers[n].read::<u32>()?,
                self.in_buffers[n],
                "buffer {n}, seed {seed}"
            );
            assert_eq!(self.images[n].read::<u32>()?, self.in_images[n], "image {n}, seed {seed}");
        }
        Ok(())
    }
}

fn zip(first: Words, second: Words, combine: impl Fn(u32, u32) -> u32) -> Words {
    std::array::from_fn(|index| combine(first[index], second[index]))
}
