//! Draws a triangle, in a window or to a PNG file.

mod common;

use ashpipe::{Buffer, Commands, Device, Image, Pipeline, PipelineBuilder, Result, Target, vk};
use clap::Parser;

/// The shader's `position` and `color`, packed in the order of their locations.
const VERTICES: [[f32; 5]; 3] =
    [[0.0, -0.7, 1.0, 0.0, 0.0], [0.7, 0.7, 0.0, 1.0, 0.0], [-0.7, 0.7, 0.0, 0.0, 1.0]];

struct Triangle {
    pipeline: Pipeline,
    vertices: Buffer,
}

impl Triangle {
    fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let pipeline =
            PipelineBuilder::from_spirv(device, include_bytes!("../shaders/triangle.vert.spv"))
                .stage(include_bytes!("../shaders/triangle.frag.spv"))
                .color_target(format)
                .build()?;
        Ok(Self { pipeline, vertices: device.buffer_from(&VERTICES)? })
    }
}

impl common::Scene for Triangle {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, _seconds: f32) -> Result {
        cmd.render(&[Target::clear(image, [0.01, 0.01, 0.02, 1.0])], |pass| {
            pass.graphics(&self.pipeline).vertices(&self.vertices).draw(0..3, 0..1)
        })
    }
}

fn main() -> anyhow::Result<()> {
    common::Options::parse().show(Triangle::new)
}
