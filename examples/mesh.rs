//! A knot that a mesh shader makes from nothing. Each coloured patch is one workgroup's.

mod common;

use ashpipe::{Commands, Device, Image, Pipeline, PipelineBuilder, Result, vk};
use clap::Parser;
use common::canvas::{Canvas, perspective};
use glam::{Mat4, vec3};

/// Along the tube, and around it.
const PATCHES: [u32; 3] = [48, 4, 1];

struct Knot {
    canvas: Canvas,
    pipeline: Pipeline,
}

impl Knot {
    fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let canvas = Canvas::new(device, format);
        let stages =
            PipelineBuilder::from_spirv(device, spirv!("knot.mesh")).stage(spirv!("knot.frag"));
        Ok(Self { pipeline: canvas.attach(stages).build()?, canvas })
    }
}

impl common::Scene for Knot {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result {
        let to_clip = perspective(image) * Mat4::from_translation(vec3(0.0, 0.4, -10.5));
        cmd.render(&self.canvas.targets(image)?, |pass| {
            pass.graphics(&self.pipeline)
                .push("to_clip", to_clip.to_cols_array_2d())
                .push("turn", Mat4::from_rotation_y(0.5 * seconds).to_cols_array_2d())
                .draw_mesh(PATCHES)
        })
    }
}

fn main() -> anyhow::Result<()> {
    common::Options::parse().show(Knot::new)
}
