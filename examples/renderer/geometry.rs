//! The passes that draw the town's objects: culling them, their shadows and the G-buffer.

use ashpipe::{
    Buffer, Call, Commands, Device, Draw, Image, ImageDescription, Overrides, Pipeline,
    PipelineBuilder, Result, Target, VertexBuffer, vk,
};
use glam::Mat4;

use crate::spirv;
use crate::streaming::{self, Textures};
use crate::targets::{self, Targets};
use crate::town::{Object, Town};
use crate::views::{CASCADES, SHADOW_SIDE, Views};

const SHADOW: vk::Format = vk::Format::D16_UNORM;

/// The draws that culling leaves for one view, and how many those are.
struct DrawList {
    draws: Buffer,
    count: Buffer,
}

pub(crate) struct Geometry {
    cull: Pipeline,
    shadow: Pipeline,
    pub(crate) surface: Pipeline,
    camera_list: DrawList,
    cascade_lists: Vec<DrawList>,
    /// A layer for each cascade.
    pub(crate) shadows: Image,
    culls: bool,
}

impl Geometry {
    pub(crate) fn new(device: &Device, town: &Town, culls: bool) -> Result<Self> {
        let objects = VertexBuffer::per_instance()
            .attribute("place")
            .attribute("radius_and_height")
            .stride(size_of::<Object>() as u32);
        let object = PipelineBuilder::from_spirv(device, spirv!("renderer/object.vert"))
            .vertex_buffer(VertexBuffer::per_vertex().attribute("position").attribute("normal"))
            .vertex_buffer(objects)
            .vertex_buffer(VertexBuffer::per_instance().attribute("slot"))
            .cull(vk::CullModeFlags::BACK);
        let shadow = object.clone().depth_target(SHADOW).depth_bias(2.0, 1.5, 0.0);
        let surface = object
            .stage(spirv!("renderer/surface.frag"))
            .overrides(Overrides::new().table("textures", streaming::CAPACITY))
            .color_target(targets::ALBEDO)
            .color_target(targets::NORMAL)
            .depth_target(targets::DEPTH);

        let list_bytes = (town.objects.len() * size_of::<vk::DrawIndirectCommand>()) as u64;
        let list = || Ok(DrawList { draws: device.buffer(list_bytes)?, count: device.buffer(4)? });
        let shadows = ImageDescription::new(SHADOW, [SHADOW_SIDE; 2]).array(CASCADES as u32);
        Ok(Self {
            cull: PipelineBuilder::from_spirv(device, spirv!("renderer/cull.comp")).build()?,
            shadow: shadow.build()?,
            surface: surface.build()?,
            camera_list: list()?,
            cascade_lists: (0..CASCADES).map(|_| list()).collect::<Result<_>>()?,
            shadows: device.image(shadows)?,
            culls,
        })
    }

    pub(crate) fn cull(&self, cmd: &mut Commands, town: &Town, views: &Views) -> Result {
        let mut lists = vec![(&self.camera_list, views.world_to_clip)];
        lists.extend(self.cascade_lists.iter().zip(views.world_to_cascade));
        for (list, _) in &lists {
            cmd.fill(&list.count, 0)?;
        }
        for (list, world_to_clip) in lists {
            cmd.compute(&self.cull)
                .bind("Objects", &town.object_buffer)
                .bind("Draws", &list.draws)
                .bind("Count", &list.count)
                .push("world_to_clip", world_to_clip.to_cols_array_2d())
                .push("culls", u32::from(self.culls))
                .dispatch_threads([town.objects.len() as u32, 1, 1])?;
        }
        Ok(())
    }

    pub(crate) fn draw_shadows(
        &self,
        cmd: &mut Commands,
        town: &Town,
        textures: &Textures,
        views: &Views,
    ) -> Result {
        for (cascade, list) in self.cascade_lists.iter().enumerate() {
            let layer = self.shadows.layer(cascade as u32)?;
            cmd.render(&[Target::clear(&layer, 1.0)], |pass| {
                let call = pass.graphics(&self.shadow);
                list.draw(call, town, textures, views.world_to_cascade[cascade])
            })?;
        }
        Ok(())
    }

    pub(crate) fn draw_surfaces(
        &self,
        cmd: &mut Commands,
        town: &Town,
        textures: &Textures,
        views: &Views,
        targets: &Targets,
    ) -> Result {
        // No light reads the colours where the depth stays clear.
        let targets = [
            Target::overwrite(&targets.albedo),
            Target::overwrite(&targets.normal),
            Target::clear(&targets.depth, 1.0),
        ];
        cmd.render(&targets, |pass| {
            let call = pass.graphics(&self.surface).table(&textures.table);
            self.camera_list.draw(call, town, textures, views.world_to_clip)
        })
    }
}

impl DrawList {
    fn draw<'c>(
        &self,
        call: Call<'c, Draw<'c, '_, '_>>,
        town: &'c Town,
        textures: &'c Textures,
        world_to_clip: Mat4,
    ) -> Result {
        call.vertices(&town.vertices)
            .vertices(&town.object_buffer)
            .vertices(&textures.slot_buffer)
            .push("world_to_clip", world_to_clip.to_cols_array_2d())
            .draw_indirect_count(&self.draws, &self.count, town.objects.len() as u32)
    }
}
