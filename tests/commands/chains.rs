//! Random chains of commands match a model on the CPU, and the validation layer sees no hazard.

use ashpipe::vk::Format;
use ashpipe::{
    Buffer, BufferDescription, Commands, DescriptorSet, Device, Image, ImageDescription, Memory,
    Pass, Target,
};
use devicekit::{Result, Test, test};
use fastrand::Rng;

use crate::support::{Gate, Kit, Words};

/// How many buffers there are, and how many views. Few make for many hazards.
const COUNT: usize = 4;

pub(crate) fn tests() -> Vec<Test> {
    vec![test!(within_one_recording), Gate::allow(test!(across_submissions))]
}

fn within_one_recording(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    for seed in 0..20 {
        let mut world = World::new(device, &kit, seed)?;
        device.run(|cmd| (0..60).try_for_each(|_| world.step(cmd)))?;
        world.check()?;
    }
    Ok(())
}

fn across_submissions(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    for seed in 100..112 {
        let mut world = World::new(device, &kit, seed)?;
        for _ in 0..3 {
            device.wait_idle()?;
            // Work that has finished needs no barrier, so none of this may.
            let _gate = Gate::close(device)?;
            for _ in 0..12 {
                let steps = world.random.u32(1..4);
                device.submit(|cmd| (0..steps).try_for_each(|_| world.step(cmd)))?;
            }
        }
        world.check()?;
    }
    Ok(())
}

/// Resources, each beside what it should hold.
struct World<'k> {
    kit: &'k Kit,
    seed: u64,
    random: Rng,
    buffers: Vec<Buffer>,
    in_buffers: [Words; COUNT],
    /// Two layers of one storage image, then two of a later mip level of a plain one.
    images: [Image; COUNT],
    in_images: [Words; COUNT],
    /// Set `n` has image `n` and buffer `n`, for mixing.
    sets: Vec<DescriptorSet>,
}

impl<'k> World<'k> {
    fn new(device: &Device, kit: &'k Kit, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let mut noise = || [(); COUNT].map(|()| [(); 16].map(|()| random.u32(..)));
        let in_buffers = noise();
        let in_images = noise();
        let storage =
            device.image(ImageDescription::new(Format::R32_UINT, [4, 4]).array(2).storage())?;
        let sampled =
            device.image(ImageDescription::new(Format::R32_UINT, [8, 8]).array(2).mip_levels(2))?;
        let sampled = sampled.mip_levels(1..2)?;
        let images = [storage.layer(0)?, storage.layer(1)?, sampled.layer(0)?, sampled.layer(1)?];
        let mut buffers = Vec::new();
        let mut sets = Vec::new();
        for (n, memory) in
            [Memory::Auto, Memory::Device, Memory::Upload, Memory::Download].into_iter().enumerate()
        {
            let buffer = device.buffer(BufferDescription::new(64).memory(memory))?;
            buffer.write(0, &in_buffers[n])?;
            images[n].write(&in_images[n])?;
            let set = device.descriptor_set(kit.mix.layout(), 0).bind("source", &buffer);
            sets.push(set.bind("picture", (&images[n], &kit.sampler)).build()?);
            buffers.push(buffer);
        }
        Ok(Self { kit, seed, random, buffers, in_buffers, images, in_images, sets })
    }

    fn other_than(&mut self, taken: usize) -> usize {
        (taken + self.random.usize(1..COUNT)) % COUNT
    }

    /// Records one random command, and applies it to the model.
    fn step(&mut self, cmd: &mut Commands) -> ashpipe::Result {
        let to = self.random.usize(..COUNT);
        let value = self.random.u32(..);
        let from = self.other_than(to);
        let Self { kit, buffers, in_buffers, images, in_images, .. } = self;
        match self.random.u32(..16) {
            0..4 => {
                in_buffers[to] = in_buffers[from].map(|word| word.wrapping_add(value));
                kit.add(cmd, &buffers[to], &buffers[from], value)
            }
            4..6 => {
                let to = to % 2;
                in_images[to] = zip(in_images[to], in_buffers[from], |old, new| {
                    old.wrapping_mul(3).wrapping_add(new)
                });
                cmd.compute(&kit.blend)
                    .bind("canvas", &images[to])
                    .bind("source", &buffers[from])
                    .dispatch([1; 3])
            }
            6 => {
                in_buffers[to] = in_buffers[from];
                cmd.copy_buffer(&buffers[from], &buffers[to])
            }
            7 => {
                in_images[to] = in_buffers[from];
                cmd.copy_buffer_to_image(&buffers[from], &images[to])
            }
            8 => {
                in_buffers[to] = in_images[from];
                cmd.copy_image_to_buffer(&images[from], &buffers[to])
            }
            9 => {
                in_images[to] = in_images[from];
                cmd.copy_image(&images[from], &images[to])
            }
            10 => {
                in_buffers[to][4..8].fill(value);
                cmd.fill(buffers[to].range(16..32), value)
            }
            11 => {
                in_images[to] = [value; 16];
                cmd.clear(&images[to], [value; 4])
            }
            _ => {
                let target = images[to].clone();
                let draws = self.random.u32(1..6);
                cmd.render(&[Target::keep(&target)], |pass| {
                    (0..draws).try_for_each(|_| self.draw(pass, to))
                })
            }
        }
    }

    fn draw(&mut self, pass: &mut Pass, target: usize) -> ashpipe::Result {
        let picture = self.other_than(target);
        let source = self.other_than(picture);
        let Self { kit, buffers, in_buffers, images, in_images, sets, .. } = self;
        match self.random.u32(..4) {
            0 => {
                in_images[target] = in_buffers[source];
                in_buffers[picture] = in_buffers[source].map(|word| word.wrapping_add(1));
                kit.store(pass, &buffers[picture], &buffers[source])
            }
            1 => {
                in_images[target] = zip(in_images[picture], in_buffers[source], |a, b| a ^ b);
                kit.mix(pass, &images[picture], &buffers[source])
            }
            _ => {
                in_images[target] = zip(in_images[picture], in_buffers[picture], |a, b| a ^ b);
                pass.graphics(&kit.mix).set(&sets[picture]).draw(0..3, 0..1)
            }
        }
    }

    fn check(&self) -> Result {
        for n in 0..COUNT {
            assert_eq!(
                self.buffers[n].read::<u32>()?,
                self.in_buffers[n],
                "buffer {n}, seed {}",
                self.seed
            );
            assert_eq!(
                self.images[n].read::<u32>()?,
                self.in_images[n],
                "image {n}, seed {}",
                self.seed
            );
        }
        Ok(())
    }
}

fn zip(first: Words, second: Words, combine: impl Fn(u32, u32) -> u32) -> Words {
    std::array::from_fn(|index| combine(first[index], second[index]))
}
