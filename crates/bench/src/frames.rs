//! A frame of many draws with kept sets. Each draw has another material and mesh than the last.

use anyhow::Result;
use ashpipe::{
    Buffer, DescriptorSet, Device, Image, ImageDescription, Pass, Pipeline, PipelineBuilder,
    SamplerDescription, Target, vk,
};

use crate::peers::wgpu::{self, Wgpu};
use crate::peers::{OBJECT_FRAGMENT, OBJECT_VERTEX};
use crate::timing::{self, Contender, interleave, timed};

pub(crate) const DRAWS: usize = 10_000;
pub(crate) const MESHES: usize = 100;
/// That of the target, in pixels.
pub(crate) const SIDE: u32 = 64;
pub(crate) const INDICES: [u32; 3] = [0, 1, 2];
pub(crate) const IDENTITY: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// A triangle of a few pixels.
pub(crate) fn corners(mesh: usize) -> [[f32; 3]; 3] {
    let x = mesh as f32 / MESHES as f32 - 0.5;
    [[x, 0.0, 0.5], [x + 0.1, 0.0, 0.5], [x, 0.1, 0.5]]
}

struct Mesh {
    vertices: Buffer,
    indices: Buffer,
}

struct Scene<'d> {
    device: &'d Device,
    pipeline: Pipeline,
    camera: DescriptorSet,
    materials: Vec<DescriptorSet>,
    meshes: Vec<Mesh>,
    target: Image,
}

impl<'d> Scene<'d> {
    fn new(device: &'d Device, material_count: usize) -> Result<Self> {
        let builder = PipelineBuilder::from_spirv(device, &*OBJECT_VERTEX).stage(&*OBJECT_FRAGMENT);
        let pipeline = builder.color_target(FORMAT).build()?;
        let camera = device.descriptor_set(pipeline.layout(), 0);
        let camera = camera.bind("camera", device.buffer_from(&IDENTITY)?).build()?;
        let sampler = device.sampler(SamplerDescription::nearest())?;
        let mut materials = Vec::new();
        for _ in 0..material_count {
            let material = device
                .descriptor_set(pipeline.layout(), 1)
                .bind("material", device.buffer_from(&[1f32; 4])?)
                .bind(
                    "albedo",
                    device.image_from(ImageDescription::new(FORMAT, [1, 1]), &[255u8; 4])?,
                )
                .bind("smoothly", &sampler);
            materials.push(material.build()?);
        }
        let mut meshes = Vec::new();
        for mesh in 0..MESHES {
            meshes.push(Mesh {
                vertices: device.buffer_from(&corners(mesh))?,
                indices: device.buffer_from(&INDICES)?,
            });
        }
        let target = device.image(ImageDescription::new(FORMAT, [SIDE, SIDE]))?;
        Ok(Self { device, pipeline, camera, materials, meshes, target })
    }

    fn draw(&self, pass: &mut Pass) -> ashpipe::Result {
        for draw in 0..DRAWS {
            let mesh = &self.meshes[draw % MESHES];
            pass.graphics(&self.pipeline)
                .set(&self.camera)
                .set(&self.materials[draw % self.materials.len()])
                .vertices(&mesh.vertices)
                .indices(&mesh.indices, vk::IndexType::UINT32)
                .draw_indexed(0..3, 0, 0..1)?;
        }
        Ok(())
    }

    /// Records and submits a frame.
    fn submit(&self) {
        let targets = [Target::clear(&self.target, [0f32; 4])];
        self.device.submit(|cmd| cmd.render(&targets, |pass| self.draw(pass))).unwrap();
    }
}

pub(crate) fn run(device: &Device) -> Result<()> {
    crate::memory::keep_freed_memory();
    let peer = Wgpu::new(device)?;
    for materials in [100, 1_000, 10_000] {
        let ours = Scene::new(device, materials)?;
        let theirs = wgpu::Scene::new(&peer, materials);
        let contenders = vec![
            Contender::self_timed("wgpu 31", 1, |_| {
                let (time, ()) = timed(|| theirs.submit());
                peer.wait();
                time
            }),
            Contender::self_timed("ashpipe", 1, |_| {
                let (time, ()) = timed(|| ours.submit());
                device.wait_idle().unwrap();
                time
            }),
        ];
        let title = format!("The host's time for 10,000 draws with {materials} materials");
        timing::print(&title, 1, &interleave(60, contenders));

        let contenders = vec![
            Contender::new("wgpu 31", || {
                theirs.submit();
                peer.wait();
            }),
            Contender::new("ashpipe", || {
                ours.submit();
                device.wait_idle().unwrap();
            }),
        ];
        timing::print("The same, to the end of the GPU's work", 1, &interleave(60, contenders));
    }
    Ok(())
}
