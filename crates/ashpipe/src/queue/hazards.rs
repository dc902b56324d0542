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

/// What has been done to it so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    pub(crate) layout: Layout,
    /// Where it was last written, or changed its layout.
    pub(crate) writers: Stages,
    /// Where it has been read since. These stages have seen the write.
    pub(crate) readers: Stages,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dependency {
    after: Stages,
    before: Stages,
    layouts: (Layout, Layout),
}

impl State {
    #[inline]
    pub(crate) fn is_changed_by(&self, need: Need) -> bool {
        need.writes || need.layout != self.layout
    }

    /// Moves on to `need`, and returns what must come in between.
    #[inline]
    pub(crate) fn advance(&mut self, need: Need) -> Option<Dependency> {
        let (old, layouts) = (*self, (self.layout, need.layout));
        let after = if old.is_changed_by(need) {
            let readers = if need.writes { Stages::NONE } else { need.stages };
            *self = Self { layout: need.layout, writers: need.stages, readers };
            old.writers | old.readers
        } else {
            self.readers |= need.stages;
            if old.readers.contains(need.stages) { Stages::NONE } else { old.writers }
        };
        (!after.is_empty() || layouts.0 != layouts.1).then_some(Dependency {
            after,
            before: need.stages,
            layouts,
        })
    }
}

/// Dependencies that are gathered into one `vkCmdPipelineBarrier2`.
#[derive(Default)]
pub(crate) struct Barriers {
    after: Stages,
    before: Stages,
    images: Vec<vk::ImageMemoryBarrier2<'static>>,
}

// Hazards are told apart by stage alone, so a write is made visible to every access of a stage.
const WRITES: vk::AccessFlags2 = vk::AccessFlags2::MEMORY_WRITE;
const ALL: vk::AccessFlags2 =
    vk::AccessFlags2::from_raw(WRITES.as_raw() | vk::AccessFlags2::MEMORY_READ.as_raw());

impl Barriers {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.before.is_empty() && self.images.is_empty()
    }

    #[inline]
    pub(crate) fn add_global(&mut self, after: Stages, before: Stages) {
        self.after |= after;
        self.before |= before;
    }

    /// Adds a dependency for cell number `cell` of `object`.
    #[inline]
    pub(crate) fn add(
        &mut self,
        object: &Object,
        cell: u32,
        Dependency { after, before, layouts }: Dependency,
    ) {
        let Some((image, range)) = object.subresource(cell).filter(|_| layouts.0 != layouts.1)
        else {
            return self.add_global(after, before);
        };
        if let Some(last) = self.images.last_mut()
            && (last.image, last.src_stage_mask, last.dst_stage_mask) == (image, after, before)
            && (last.old_layout, last.new_layout) == layouts
            && last.subresource_range.base_mip_level == range.base_mip_level
            && last.subresource_range.base_array_layer + last.subresource_range.layer_count
                == range.base_array_layer
        {
            last.subresource_range.layer_count += 1;
            return;
        }
        let barrier = vk::ImageMemoryBarrier2::default()
            .src_stage_mask(after)
            .src_access_mask(if after.is_empty() { vk::AccessFlags2::NONE } else { WRITES })
            .dst_stage_mask(before)
            .dst_access_mask(ALL)
            .old_layout(layouts.0)
            .new_layout(layouts.1)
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
        let global = [vk::MemoryBarrier2::default()
            .src_stage_mask(std::mem::take(&mut self.after))
            .src_access_mask(WRITES)
            .dst_stage_mask(std::mem::take(&mut self.before))
            .dst_access_mask(ALL)];
        let global = if global[0].dst_stage_mask.is_empty() { &[][..] } else { &global };
        let info = vk::DependencyInfo::default()
            .memory_barriers(global)
            .image_memory_barriers(&self.images);
        // SAFETY: the caller's promise.
        unsafe { device.cmd_pipeline_barrier2(commands, &info) };
        self.images.clear();
        true
    }
}
