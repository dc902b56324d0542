//! The frame of [`crate::frames`], in wgpu.

use ashpipe::bytemuck::cast_slice;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages, TextureUsages};

use super::Wgpu;
use crate::frames::{DRAWS, IDENTITY, INDICES, MESHES, SIDE, corners};
use crate::peers::{OBJECT_FRAGMENT, OBJECT_VERTEX};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

struct Mesh {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
}

pub(crate) struct Scene<'w> {
    gpu: &'w Wgpu,
    pipeline: wgpu::RenderPipeline,
    camera: wgpu::BindGroup,
    materials: Vec<wgpu::BindGroup>,
    meshes: Vec<Mesh>,
    target: wgpu::TextureView,
}

impl<'w> Scene<'w> {
    pub(crate) fn new(gpu: &'w Wgpu, material_count: usize) -> Self {
        let device = &gpu.device;
        let pipeline = pipeline(device);
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let group = |set, resources: &[BindingResource]| {
            let mut entries = Vec::new();
            for (binding, resource) in (0..).zip(resources) {
                entries.push(wgpu::BindGroupEntry { binding, resource: resource.clone() });
            }
            let layout = &pipeline.get_bind_group_layout(set);
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            })
        };

        let camera =
            group(0, &[buffer(cast_slice(&IDENTITY), BufferUsages::UNIFORM).as_entire_binding()]);
        let sampler = device.create_sampler(&Default::default());
        let mut materials = Vec::new();
        for _ in 0..material_count {
            let tint = buffer(cast_slice(&[1f32; 4]), BufferUsages::UNIFORM);
            let description = texture(1, TextureUsages::TEXTURE_BINDING);
            let albedo = device.create_texture_with_data(
                &gpu.queue,
                &description,
                Default::default(),
                &[255; 4],
            );
            let albedo = albedo.create_view(&Default::default());
            let albedo = BindingResource::TextureView(&albedo);
            materials.push(group(
                1,
                &[tint.as_entire_binding(), albedo, BindingResource::Sampler(&sampler)],
            ));
        }
        let mut meshes = Vec::new();
        for mesh in 0..MESHES {
            meshes.push(Mesh {
                vertices: buffer(cast_slice(&corners(mesh)), BufferUsages::VERTEX),
                indices: buffer(cast_slice(&INDICES), BufferUsages::INDEX),
            });
        }
        let target = device.create_texture(&texture(SIDE, TextureUsages::RENDER_ATTACHMENT));
        let target = target.create_view(&Default::default());
        Self { gpu, pipeline, camera, materials, meshes, target }
    }

    /// Records and submits a frame.
    pub(crate) fn submit(&self) {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let target = wgpu::RenderPassColorAttachment {
            view: &self.target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.camera, &[]);
        for draw in 0..DRAWS {
            let mesh = &self.meshes[draw % MESHES];
            pass.set_bind_group(1, &self.materials[draw % self.materials.len()], &[]);
            pass.set_vertex_buffer(0, mesh.vertices.slice(..));
            pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..3, 0, 0..1);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
    }
}

fn texture(side: u32, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = |words: &[u32]| {
        let source = wgpu::ShaderSource::SpirV(words.into());
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    };
    let positions = wgpu::VertexBufferLayout {
        array_stride: size_of::<[f32; 3]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module(&OBJECT_VERTEX),
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(positions)],
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module(&OBJECT_FRAGMENT),
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
