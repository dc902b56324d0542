//! Ray-traced balls on a floor, with shadows and reflections.
//!
//! The floor is triangles, and a ball is a box with an intersection shader. Each ball has a record
//! in the binding table, which holds its material.

mod common;

use ashpipe::{
    AccelerationStructure, BindingTable, Commands, Device, Geometry, GroupKind, Image,
    ImageDescription, PipelineBuilder, RayInstance, Result, ShaderTable, spec, vk,
};
use clap::Parser;
use glam::{Mat4, Vec3, vec3};

/// Each ball's x, z and radius, and then its colour and gloss.
const BALLS: [([f32; 3], [f32; 4]); 4] = [
    ([0.0, 0.0, 1.2], [0.9, 0.9, 0.9, 0.9]),
    ([-2.1, 0.9, 0.75], [0.9, 0.04, 0.03, 0.08]),
    ([2.1, 0.7, 0.75], [0.03, 0.15, 0.9, 0.08]),
    ([0.6, 2.3, 0.4], [1.0, 0.65, 0.03, 0.08]),
];

const FLOOR: [[f32; 3]; 4] =
    [[-5.0, 0.0, -5.0], [5.0, 0.0, -5.0], [5.0, 0.0, 5.0], [-5.0, 0.0, 5.0]];

struct Balls {
    table: ShaderTable,
    world: AccelerationStructure,
    picture: Option<Image>,
}

impl Balls {
    fn new(device: &Device, _: vk::Format) -> Result<Self> {
        let pipeline = PipelineBuilder::from_spirv(device, spirv!("rays.rgen"))
            .stage(spirv!("sky.rmiss"))
            .hit_group()
            .stage(spirv!("floor.rchit"))
            .hit_group()
            .stage(spirv!("ball.rint"))
            .stage(spirv!("ball.rchit"))
            .specialize(spec! { "BOUNCES" => 3 })
            .build()?;

        let floor =
            device.bottom_level(&[Geometry::indexed_triangles(&FLOOR, &[0, 1, 2, 0, 2, 3])])?;
        let ball = device.bottom_level(&[Geometry::boxes(&[[[-1.0; 3], [1.0; 3]]])])?;
        let mut instances = vec![RayInstance::new(&floor)];
        let mut records = vec![(0, &[][..])];
        for &([x, z, r], ref material) in &BALLS {
            let rows = [[r, 0.0, 0.0, x], [0.0, r, 0.0, r], [0.0, 0.0, r, z]];
            instances
                .push(RayInstance::new(&ball).transform(rows).hit_record(records.len() as u32));
            records.push((1, bytemuck::bytes_of(material)));
        }
        let table =
            device.shader_table(BindingTable::new(&pipeline)?.records(GroupKind::Hit, records))?;
        Ok(Self { table, world: device.top_level(&instances)?, picture: None })
    }
}

impl common::Scene for Balls {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result {
        // An sRGB image cannot be stored to, so the rays fill a linear one.
        let [width, height] = image.extent_2d();
        let linear = ImageDescription::new(vk::Format::R16G16B16A16_SFLOAT, [width, height]);
        let picture = match self.picture.take() {
            Some(picture) if picture.extent() == image.extent() => self.picture.insert(picture),
            _ => self.picture.insert(cmd.device().image(linear.storage())?),
        };

        let eye = vec3(0.0, 2.6, 7.2).rotate_y(0.2 * seconds);
        let camera = Mat4::look_at_rh(eye, 0.8 * Vec3::Y, Vec3::Y).inverse();
        cmd.rays(&self.table)
            .bind("world", &self.world)
            .bind("picture", &*picture)
            .push("camera_to_world", camera.to_cols_array_2d())
            .trace([width, height, 1])?;
        cmd.blit(picture, image)
    }
}

fn main() -> anyhow::Result<()> {
    common::Options::parse().show(Balls::new)
}
