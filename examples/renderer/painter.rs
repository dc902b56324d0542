//! Paints egui's output with ashpipe.
//!
//! To use it elsewhere, copy it with its two shaders, and turn on egui's `bytemuck` feature.
//! On a `UNORM` target it blends as egui intends. On an sRGB one, translucent colours are lighter.

use std::collections::HashMap;
use std::ops::Range;

use ashpipe::{
    Blend, ColorTarget, Commands, Device, Error, Image, ImageDescription, Pipeline,
    PipelineBuilder, Result, Sampler, SamplerDescription, Target, VertexBuffer, spec, vk,
};
use egui::epaint::{ImageDelta, Primitive};
use egui::{ClippedPrimitive, ImageData, TextureFilter, TextureId, TextureWrapMode};

const VERTEX: &[u8] = include_bytes!("../../shaders/gallery/renderer/egui.vert.spv");
const FRAGMENT: &[u8] = include_bytes!("../../shaders/gallery/renderer/egui.frag.spv");

const SRGB_FORMATS: [vk::Format; 3] =
    [vk::Format::R8G8B8A8_SRGB, vk::Format::B8G8R8A8_SRGB, vk::Format::A8B8G8R8_SRGB_PACK32];

pub(crate) struct Painter {
    pipeline: Pipeline,
    /// To show an image of your own, add a `UNORM` view of it as a `TextureId::User`.
    pub(crate) textures: HashMap<TextureId, (Image, Sampler)>,
}

/// One mesh, within a frame's vertices and indices.
struct Draw {
    indices: Range<u32>,
    base_vertex: i32,
    texture: TextureId,
    scissor: vk::Rect2D,
}

impl Painter {
    pub(crate) fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let is_srgb = SRGB_FORMATS.contains(&format);
        let vertices = VertexBuffer::per_vertex()
            .attribute("position")
            .attribute("uv")
            .attribute_as("color", vk::Format::R8G8B8A8_UNORM);
        let pipeline = PipelineBuilder::from_spirv(device, VERTEX)
            .stage(FRAGMENT)
            .specialize(spec! { "TARGET_IS_SRGB" => is_srgb })
            .vertex_buffer(vertices)
            .color_target(ColorTarget::new(format).blend(Blend::PREMULTIPLIED))
            .build()?;
        Ok(Self { pipeline, textures: HashMap::new() })
    }

    /// Paints over `target`, and passes over paint callbacks. Give it every output, as egui sends
    /// each change to a texture only once.
    pub(crate) fn paint(
        &mut self,
        cmd: &mut Commands,
        target: &Image,
        context: &egui::Context,
        output: egui::FullOutput,
    ) -> Result {
        for (id, delta) in &output.textures_delta.set {
            self.set_texture(cmd, *id, delta)?;
        }
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        self.draw(cmd, target, &primitives, output.pixels_per_point)?;
        // Frames in flight keep their textures alive.
        for id in &output.textures_delta.free {
            self.textures.remove(id);
        }
        Ok(())
    }

    fn texture(&self, id: TextureId) -> Result<&(Image, Sampler)> {
        self.textures.get(&id).ok_or_else(|| Error::other(format!("the painter never got {id:?}")))
    }

    fn set_texture(&mut self, cmd: &mut Commands, id: TextureId, delta: &ImageDelta) -> Result {
        let ImageData::Color(picture) = &delta.image;
        let size = picture.size.map(|side| side as u32);
        if delta.pos.is_none() {
            let device = cmd.device();
            let sides = size.map(|side| side.max(1));
            let description = ImageDescription::new(vk::Format::R8G8B8A8_UNORM, sides);
            let image = device.image(description)?;
            self.textures.insert(id, (image, device.sampler(sampler(delta.options))?));
        }
        let (image, _) = self.texture(id)?;
        let offset = delta.pos.unwrap_or_default().map(|at| at as u32);
        cmd.write_rect(image.rect(offset, size), &picture.pixels)
    }

    fn draw(
        &self,
        cmd: &mut Commands,
        target: &Image,
        primitives: &[ClippedPrimitive],
        pixels_per_point: f32,
    ) -> Result {
        let [width, height] = target.extent_2d().map(|side| side as f32);
        let screen = egui::Rect::from_x_y_ranges(0.0..=width, 0.0..=height);
        let mut vertices = Vec::new();
        let mut indices = Vec::new();
        let mut draws = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let first = indices.len() as u32;
            draws.push(Draw {
                indices: first..first + mesh.indices.len() as u32,
                base_vertex: vertices.len() as i32,
                texture: mesh.texture_id,
                scissor: scissor((*clip_rect * pixels_per_point).intersect(screen)),
            });
            vertices.extend_from_slice(&mesh.vertices);
            indices.extend_from_slice(&mesh.indices);
        }
        if indices.is_empty() {
            return Ok(());
        }

        let vertices = cmd.device().buffer_from(&vertices)?;
        let indices = cmd.device().buffer_from(&indices)?;
        cmd.render(&[Target::keep(target)], |pass| {
            for draw in draws {
                let (image, sampler) = self.texture(draw.texture)?;
                pass.graphics(&self.pipeline)
                    .vertices(&vertices)
                    .indices(&indices, vk::IndexType::UINT32)
                    .bind("picture", (image, sampler))
                    .push("size_in_points", [width / pixels_per_point, height / pixels_per_point])
                    .scissor(draw.scissor)
                    .draw_indexed(draw.indices, draw.base_vertex, 0..1)?;
            }
            Ok(())
        })
    }
}

fn scissor(pixels: egui::Rect) -> vk::Rect2D {
    let corner = pixels.min.round();
    // An empty clip has a negative size, which the cast takes to zero.
    let size = pixels.max.round() - corner;
    vk::Rect2D {
        offset: vk::Offset2D { x: corner.x as i32, y: corner.y as i32 },
        extent: vk::Extent2D { width: size.x as u32, height: size.y as u32 },
    }
}

fn sampler(options: egui::TextureOptions) -> SamplerDescription {
    let filter = |filter| match filter {
        TextureFilter::Nearest => vk::Filter::NEAREST,
        TextureFilter::Linear => vk::Filter::LINEAR,
    };
    let address = match options.wrap_mode {
        TextureWrapMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        TextureWrapMode::Repeat => vk::SamplerAddressMode::REPEAT,
        TextureWrapMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
    };
    let levels = vk::SamplerMipmapMode::NEAREST;
    SamplerDescription::linear()
        .filter(filter(options.magnification), filter(options.minification), levels)
        .address(address)
}
