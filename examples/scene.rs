//! Textured, depth-tested, instanced blocks under a sky.
//!
//! The blocks' shaders are GLSL and the sky's are WGSL. They are one family, so one set gives both
//! the frame's camera.

mod common;

use ashpipe::{
    BlockData, Buffer, Commands, DescriptorSet, Device, Image, ImageDescription, Overrides,
    Pipeline, PipelineBuilder, Result, SamplerDescription, VertexBuffer, vk,
};
use clap::Parser;
use common::canvas::{Canvas, perspective};
use glam::{Mat4, Vec2, Vec3, vec2, vec3};

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Block {
    place: Vec2,
    height: f32,
    tint: Vec3,
}

struct Island {
    canvas: Canvas,
    blocks: Pipeline,
    sky: Pipeline,
    frame: Buffer,
    frame_set: DescriptorSet,
    tile: Image,
    cube: Buffer,
    instances: Buffer,
    count: u32,
}

impl Island {
    fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let canvas = Canvas::new(device, format);
        let blocks = PipelineBuilder::from_spirv(device, spirv!("blocks.vert"))
            .stage(spirv!("blocks.frag"))
            .vertex_buffer(VertexBuffer::per_vertex().attribute("position").attribute("normal"))
            .vertex_buffer(
                VertexBuffer::per_instance()
                    .attribute("place")
                    .attribute("height")
                    .attribute("tint"),
            );
        let sky = PipelineBuilder::from_spirv(device, spirv!("sky.wgsl"))
            .depth_test(vk::CompareOp::LESS_OR_EQUAL);

        let family = [blocks, sky].map(|member| canvas.attach(member));
        let overrides = Overrides::new().immutable_samplers("tile", [SamplerDescription::linear()]);
        let layout = device.context().family_layout(&family, &overrides)?;
        let [blocks, sky] = family.map(|member| member.layout(&layout).build());

        let frame = device.buffer_from(BlockData::new(layout.block("frame")?).bytes())?;
        let tile = ImageDescription::new(vk::Format::R8_UNORM, [64, 64]).mip_levels(7);
        let instances = island();
        Ok(Self {
            canvas,
            blocks: blocks?,
            sky: sky?,
            frame_set: device.descriptor_set(&layout, 0).bind("frame", &frame).build()?,
            frame,
            tile: device.image_from(tile, &tile_texels())?,
            cube: device.buffer_from(&cube())?,
            instances: device.buffer_from(&instances)?,
            count: instances.len() as u32,
        })
    }
}

impl common::Scene for Island {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result {
        let eye = vec3(0.0, 15.0, 19.0).rotate_y(0.6 + 0.1 * seconds);
        let world_to_clip = perspective(image) * Mat4::look_at_rh(eye, 0.8 * Vec3::Y, Vec3::Y);
        let mut frame = BlockData::new(self.blocks.layout().block("frame")?);
        frame
            .set("world_to_clip", world_to_clip.to_cols_array_2d())?
            .set("clip_to_world", world_to_clip.inverse().to_cols_array_2d())?
            .set("sun", vec3(-0.3, 0.85, 0.4).normalize().to_array())?
            .set("seconds", seconds)?;
        cmd.write(&self.frame, 0, frame.bytes())?;

        cmd.render(&self.canvas.targets(image)?, |pass| {
            pass.graphics(&self.blocks)
                .set(&self.frame_set)
                .bind("tile", &self.tile)
                .vertices(&self.cube)
                .vertices(&self.instances)
                .draw(0..36, 0..self.count)?;
            // Last, so that it shades only what the blocks left open.
            pass.graphics(&self.sky).set(&self.frame_set).draw(0..3, 0..1)
        })
    }
}

/// A golden tower, and then a round hill about it.
fn island() -> Vec<Block> {
    let tower = Block { place: Vec2::ZERO, height: 7.0, tint: vec3(1.0, 0.6, 0.05) };
    let places = (-8..=8).flat_map(|x| (-8..=8).map(move |z| vec2(x as f32, z as f32)));
    let hill = places.filter(|place| (1.0..8.5).contains(&place.length())).map(|place| {
        let rise = (1.0 - place.length() / 8.5).powi(2);
        let tint = vec3(0.02, 0.35, 0.5).lerp(vec3(0.4, 0.9, 0.25), rise.sqrt());
        Block { place, height: 1.0 + 2.8 * rise, tint }
    });
    std::iter::once(tower).chain(hill).collect()
}

/// The position and normal of each vertex of a unit cube that stands on the origin.
fn cube() -> Vec<[Vec3; 2]> {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    let face = |normal: Vec3| {
        let (u, v) = normal.any_orthonormal_pair();
        corners.map(|(s, t)| [(normal + s * u + t * v + Vec3::Y) / 2.0, normal])
    };
    Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).flat_map(face).collect()
}

/// A bright square with a dark rim and a groove.
fn tile_texels() -> Vec<u8> {
    let shade = |x: u8, y: u8| match x.min(y).min(63 - x).min(63 - y) {
        0..4 => 110,
        14..19 => 150,
        _ => 255,
    };
    (0..64).flat_map(|y| (0..64).map(move |x| shade(x, y))).collect()
}

fn main() -> anyhow::Result<()> {
    common::Options::parse().show(Island::new)
}
