//! The passes that turn the G-buffer into a picture.

use ashpipe::{
    Blend, BlockData, ColorTarget, Commands, Device, Image, Pipeline, PipelineBuilder, Result,
    Sampler, SamplerDescription, Target, VertexBuffer, spec, vk,
};

use crate::spirv;
use crate::targets::{self, Targets};
use crate::town::{Town, Vertex};
use crate::views::{CASCADES, FAR, Views};

const HAZE: [f32; 3] = [0.75, 0.45, 0.38];

pub(crate) struct Lighting {
    sun: Pipeline,
    lamps: Pipeline,
    tone: Pipeline,
    comparison: Sampler,
}

impl Lighting {
    pub(crate) fn new(device: &Device, format: vk::Format) -> Result<Self> {
        let screen = PipelineBuilder::from_spirv(device, spirv!("renderer/far.vert"));
        let tone = screen.clone().stage(spirv!("renderer/tone.frag")).color_target(format);
        let sun = screen
            .stage(spirv!("renderer/sun.frag"))
            .specialize(spec! { "CASCADES" => CASCADES as u32, "FAR" => FAR })
            .color_target(targets::LIGHT);
        // The far faces of a lamp's box are seen even from inside it.
        let corners = VertexBuffer::per_vertex().attribute("position");
        let instances = VertexBuffer::per_instance().attribute("centre_and_reach");
        let lamps = PipelineBuilder::from_spirv(device, spirv!("renderer/lamp.vert"))
            .stage(spirv!("renderer/lamp.frag"))
            .specialize(spec! { "FAR" => FAR })
            .vertex_buffer(corners.stride(size_of::<Vertex>() as u32))
            .vertex_buffer(instances.attribute("color"))
            .cull(vk::CullModeFlags::FRONT)
            .color_target(ColorTarget::new(targets::LIGHT).blend(Blend::ADD));

        // A light shades only the surfaces that are nearer than what it draws.
        let [sun, lamps] = [sun, lamps].map(|light| {
            light.depth_target(targets::DEPTH).depth_test(vk::CompareOp::GREATER).depth_write(false)
        });
        Ok(Self {
            sun: sun.build()?,
            lamps: lamps.build()?,
            tone: tone.build()?,
            comparison: device
                .sampler(SamplerDescription::linear().compare(vk::CompareOp::LESS))?,
        })
    }

    /// Both kinds of light test against the depth, and sample it to find where they shine.
    pub(crate) fn light(
        &self,
        cmd: &mut Commands,
        town: &Town,
        views: &Views,
        shadows: &Image,
        targets: &Targets,
    ) -> Result {
        let pixel_to_world = views.pixel_to_world.to_cols_array_2d();
        let mut daylight = BlockData::new(self.sun.layout().block("Daylight")?);
        daylight
            .set("pixel_to_world", pixel_to_world)?
            .set("to_sun", views.to_sun.to_array())?
            .set("haze", HAZE)?
            .set("world_to_cascade", views.world_to_cascade.map(|view| view.to_cols_array_2d()))?;

        let g_buffer = [&targets.albedo, &targets.normal, &targets.depth];
        let [red, green, blue] = HAZE;
        let sky = Target::clear(&targets.light, [red, green, blue, 1.0]);
        cmd.render(&[sky, Target::read_only(&targets.depth)], |pass| {
            pass.graphics(&self.sun)
                .bind_in_order(0, g_buffer)
                .bind("shadows", (shadows, &self.comparison))
                .bind("Daylight", &daylight)
                .draw(0..3, 0..1)?;
            pass.graphics(&self.lamps)
                .bind_in_order(0, g_buffer)
                .vertices(&town.vertices)
                .vertices(&town.lamps)
                .push("world_to_clip", views.world_to_clip.to_cols_array_2d())
                .push("pixel_to_world", pixel_to_world)
                .draw(town.block.clone(), 0..town.lamp_count)
        })
    }

    pub(crate) fn tone_map(&self, cmd: &mut Commands, light: &Image, image: &Image) -> Result {
        cmd.render(&[Target::overwrite(image)], |pass| {
            pass.graphics(&self.tone).bind("light", light).draw(0..3, 0..1)
        })
    }
}
