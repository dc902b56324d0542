//! Which barrier, if any, must come between one use of a resource and the next.

use ash::vk::{self, ImageLayout as Layout, PipelineStageFlags2 as Stages};

use crate::resource::Object;

/// What a command does to a buffer, or to one mip level of one layer of an image.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Need {
    pub(crate) stages: Stages,
    pub(crate) writes: bool,
    /// `UNDEFINED` for a buffer.
    pub(crate) layout: Layout,
}

impl Need {
    pub(crate) fn read(stages: Stages) -> Self {
        Self { stages, ..Self::default() }
    }

    pub(crate) fn write(stages: Stages) -> Self {
        Self { stages, writes: true, ..Self::default() }
    }

    pub(crate) fn in_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }
}

/// What has been done so far to a buffer, or to one mip level of one layer of an image.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    pub(crate) layout: Layout,
    /// Where it was last written, or changed its layout.
    pub(crate) writers: Stages,
    /// Where it has been read since. These stages have seen the write.
    pub(crate) readers: Stages,
}

/// What must come between two uses of a cell: `dst_stages` wait for `src_stages`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dependency {
    src_stages: Stages,
    dst_stages: Stages,
    old_layout: Layout,
    new_layout: Layout,
}

impl State {
    /// A layout transition may rewrite an image's memory, so it counts as a write.
    #[inline]
    pub(crate) fn is_changed_by(&self, need: Need) -> bool {
        need.writes || need.layout != self.layout
    }

    /// Moves on to `need`, and returns what must come in between.
    #[inline]
    pub(crate) fn advance(&mut self, need: Need) -> Option<Dependency> {
        let old = *self;
        let src_stages = if old.is_changed_by(need) {
            // The barrier of a layout transition makes it visible to the stages that read next.
            let readers = if need.writes { Stages::NONE } else { need.stages };
            *self = Self { layout: need.layout, writers: need.stages, readers };
            // A change must wait for the last write, and for every read of it.
            old.writers | old.readers
        } else {
            self.readers |= need.stages;
            // A read must wait for the last write, unless its stages have done so already.
            if old.readers.contains(need.stages) { Stages::NONE } else { old.writers }
        };
        if src_stages.is_empty() && old.layout == need.layout {
            return None;
        }
        Some(Dependency {
            src_stages,
            dst_stages: need.stages,
            old_layout: old.layout,
            new_layout: need.layout,
        })
    }
}

/// Dependencies that are gathered into one `vkCmdPipelineBarrier2`.
#[derive(Default)]
pub(crate) struct Barriers {
    /// The stages of the one global barrier, which stands for all that keep their layout.
    src_stages: Stages,
    dst_stages: Stages,
    images: Vec<vk::ImageMemoryBarrier2<'static>>,
}

// Hazards are told apart by stage alone, so a write is made visible to every access of a stage.
const WRITES: vk::AccessFlags2 = vk::AccessFlags2::MEMORY_WRITE;
const ALL: vk::AccessFlags2 =
    vk::AccessFlags2::from_raw(WRITES.as_raw() | vk::AccessFlags2::MEMORY_READ.as_raw());

impl Barriers {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.dst_stages.is_empty() && self.images.is_empty()
    }

    #[inline]
    pub(crate) fn add_global(&mut self, src_stages: Stages, dst_stages: Stages) {
        self.src_stages |= src_stages;
        self.dst_stages |= dst_stages;
    }

    /// Adds a dependency for cell number `cell` of `object`.
    #[inline]
    pub(crate) fn add(&mut self, object: &Object, cell: u32, dependency: Dependency) {
        let Dependency { src_stages, dst_stages, old_layout, new_layout } = dependency;
        // Only a layout transition needs a barrier that names the resource.
        let (image, range) = match object.subresource(cell) {
            Some(subresource) if old_layout != new_layout => subresource,
            _ => return self.add_global(src_stages, dst_stages),
        };
        // The layers of a level come one after another, so a run of them shares a barrier.
        if let Some(last) = self.images.last_mut()
            && last.image == image
            && last.src_stage_mask == src_stages
            && last.dst_stage_mask == dst_stages
            && last.old_layout == old_layout
            && last.new_layout == new_layout
            && last.subresource_range.base_mip_level == range.base_mip_level
            && last.subresource_range.base_array_layer + last.subresource_range.layer_count
                == range.base_array_layer
        {
            last.subresource_range.layer_count += 1;
            return;
        }
        let barrier = vk::ImageMemoryBarrier2::default()
            .src_stage_mask(src_stages)
            .src_access_mask(if src_stages.is_empty() { vk::AccessFlags2::NONE } else { WRITES })
            .dst_stage_mask(dst_stages)
            .dst_access_mask(ALL)
            .old_layout(old_layout)
            .new_layout(new_layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(range);
        self.images.push(barrier);
    }

    /// Records and forgets what was gathered. Returns whether that was anything.
    ///
    /// # Safety
    ///
    /// `commands` is recording on `device`, outside any pass, and the images are alive.
    #[inline]
    pub(crate) unsafe fn record(
        &mut self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
    ) -> bool {
        if self.is_empty() {
            return false;
        }
        let global = vk::MemoryBarrier2::default()
            .src_stage_mask(std::mem::take(&mut self.src_stages))
            .src_access_mask(WRITES)
            .dst_stage_mask(std::mem::take(&mut self.dst_stages))
            .dst_access_mask(ALL);
        let mut info = vk::DependencyInfo::default().image_memory_barriers(&self.images);
        if !global.dst_stage_mask.is_empty() {
            info = info.memory_barriers(std::slice::from_ref(&global));
        }
        // SAFETY: the caller's promise.
        unsafe { device.cmd_pipeline_barrier2(commands, &info) };
        self.images.clear();
        true
    }
}
