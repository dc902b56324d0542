//! One draw, in which each card picks its own texture from an array of no fixed length.

mod common;

use std::f32::consts::TAU;

use ashpipe::{
    Commands, DescriptorSet, Device, Image, ImageDescription, Overrides, Pipeline, PipelineBuilder,
    Result, SamplerDescription, Target, vk,
};
use clap::Parser;
use glam::{Vec3, vec2, vec3};

const GRID: [u32; 2] = [8, 6];
const CARDS: u32 = GRID[0] * GRID[1];

struct Cards {
    pipeline: Pipeline,
    textures: DescriptorSet,
}

impl Cards {
    fn new(device: &Device, format: vk::Format) -> Result<Self> {
        // The shader says `textures[]`, so how many there may be is for us to say.
        let overrides = Overrides::new()
            .count("textures", 4096)
            .variable_count("textures")
            .update_after_bind("textures")
            .immutable_samplers("smoothly", [SamplerDescription::linear()]);
        let pipeline = PipelineBuilder::from_spirv(device, spirv!("cards.vert"))
            .stage(spirv!("cards.frag"))
            .overrides(overrides)
            .topology(vk::PrimitiveTopology::TRIANGLE_STRIP)
            .color_target(format)
            .build()?;

        let images = (0..CARDS).map(|card| flower(device, card)).collect::<Result<Vec<_>>>()?;
        let textures =
            device.descriptor_set(pipeline.layout(), 0).bind("textures", images).build()?;
        Ok(Self { pipeline, textures })
    }
}

impl common::Scene for Cards {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result {
        cmd.render(&[Target::clear(image, [0.01, 0.01, 0.02, 1.0])], |pass| {
            pass.graphics(&self.pipeline)
                .set(&self.textures)
                .push("grid", GRID)
                .push("seconds", seconds)
                .draw(0..4, 0..CARDS)
        })
    }
}

/// A texture with its own hue, petals and size. The layers of an array image could not differ so.
fn flower(device: &Device, card: u32) -> Result<Image> {
    let side = 64 + 16 * (card % 3);
    let petals = (3 + card % 7) as f32;
    let hue = (card as f32 / CARDS as f32 - vec3(0.0, 1.0, 2.0) / 3.0) * TAU;
    let paint = 0.6 + 0.35 * hue.map(f32::cos);
    let texel = |index: u32| {
        let point = (vec2((index % side) as f32, (index / side) as f32) + 0.5) / side as f32 - 0.5;
        let edge = 0.3 + 0.12 * (petals * point.x.atan2(-point.y)).cos();
        let color = match point.length() {
            radius if radius < 0.08 => Vec3::ONE,
            radius if radius < edge => paint,
            _ => 0.35 * paint,
        };
        (255.0 * color.extend(1.0)).as_u8vec4()
    };
    let description = ImageDescription::new(vk::Format::R8G8B8A8_SRGB, [side, side]).mip_levels(4);
    device.image_from(description, &(0..side * side).map(texel).collect::<Vec<_>>())
}

fn main() -> anyhow::Result<()> {
    common::Options::parse().show(Cards::new)
}
