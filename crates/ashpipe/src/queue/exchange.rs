//! What a submission takes over from other code, and hands back to it.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stages};
use smallvec::SmallVec;

use super::Resources;
use crate::resource::{Handle, Object};
use crate::track::Need;

/// One of the caller's.
#[derive(Clone, Copy)]
pub(crate) struct Semaphore {
    pub(crate) raw: vk::Semaphore,
    /// `None` if it is binary.
    pub(crate) value: Option<u64>,
}

/// The waits or the signals of a submission, as Vulkan takes them.
pub(super) struct Semaphores {
    pub(super) raw: SmallVec<[vk::Semaphore; 1]>,
    pub(super) values: SmallVec<[u64; 1]>,
    pub(super) has_timeline: bool,
}

impl Semaphores {
    pub(super) fn binary(semaphores: impl IntoIterator<Item = vk::Semaphore>) -> Self {
        let raw: SmallVec<_> = semaphores.into_iter().collect();
        Self { values: SmallVec::from_elem(0, raw.len()), raw, has_timeline: false }
    }

    pub(super) fn extend(&mut self, semaphores: &[Semaphore]) {
        for semaphore in semaphores {
            self.raw.push(semaphore.raw);
            self.values.push(semaphore.value.unwrap_or(0));
            self.has_timeline |= semaphore.value.is_some();
        }
    }
}

/// A whole buffer or image that comes from other code before the commands, or goes to it after them.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    /// Its index among the recording's resources.
    pub(crate) resource: usize,
    /// `UNDEFINED` for a buffer.
    pub(crate) layout: vk::ImageLayout,
    /// The other side's queue family, if ownership is transferred.
    pub(crate) family: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Arrives,
    Departs,
}

impl Resources {
    /// Ends the recording with the barriers for what departs. `family` is the queue's.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the device, outside any pass.
    pub(super) unsafe fn record_departures(&mut self, commands: vk::CommandBuffer, family: u32) {
        if self.departures.is_empty() {
            return;
        }
        self.tracker.abandon();
        for &Crossing { resource, layout, .. } in &self.departures {
            let all = 0..self.objects[resource].handle.cell_count();
            self.tracker.need(resource, all, Need::write(Stages::ALL_COMMANDS).in_layout(layout));
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.order(commands);
            record(
                self.gpu.raw(),
                commands,
                &self.departures,
                Direction::Departs,
                family,
                &self.objects,
            );
        }
    }

    /// Refuses all later use of what has departed, now that the recording has been submitted.
    pub(super) fn mark_departures(&self) {
        for crossing in &self.departures {
            self.objects[crossing.resource].uses.lock().is_away = true;
        }
    }
}

/// Records a barrier between other code and all that the queue, of family `own`, does with
/// `crossings`. They are of `objects`, and keep their layouts.
///
/// # Safety
///
/// `commands` is recording on `device`, outside any pass.
pub(super) unsafe fn record(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    crossings: &[Crossing],
    direction: Direction,
    own: u32,
    objects: &[Arc<Object>],
) {
    let stages = Stages::ALL_COMMANDS;
    let writes = Access::MEMORY_WRITE;
    let all = Access::MEMORY_READ | writes;
    let mut buffers = Vec::new();
    let mut images = Vec::new();
    for &Crossing { resource, layout, family } in crossings {
        let Some(other) = family else { continue };
        let (from, to) = match direction {
            Direction::Arrives => (other, own),
            Direction::Departs => (own, other),
        };
        match objects[resource].handle {
            Handle::Buffer { raw, .. } => buffers.push(vk::BufferMemoryBarrier2 {
                src_stage_mask: stages,
                src_access_mask: writes,
                dst_stage_mask: stages,
                dst_access_mask: all,
                src_queue_family_index: from,
                dst_queue_family_index: to,
                buffer: raw,
                size: vk::WHOLE_SIZE,
                ..Default::default()
            }),
            // What has no contents needs no transfer.
            Handle::Image { .. } if layout == vk::ImageLayout::UNDEFINED => {}
            Handle::Image { raw, aspects, .. } => images.push(vk::ImageMemoryBarrier2 {
                src_stage_mask: stages,
                src_access_mask: writes,
                dst_stage_mask: stages,
                dst_access_mask: all,
                old_layout: layout,
                new_layout: layout,
                src_queue_family_index: from,
                dst_queue_family_index: to,
                image: raw,
                subresource_range: vk::ImageSubresourceRange::default()
                    .aspect_mask(aspects)
                    .level_count(vk::REMAINING_MIP_LEVELS)
                    .layer_count(vk::REMAINING_ARRAY_LAYERS),
                ..Default::default()
            }),
        }
    }
    // The other code may be on this very queue, with no semaphore in between.
    let global = [vk::MemoryBarrier2::default()
        .src_stage_mask(stages)
        .src_access_mask(writes)
        .dst_stage_mask(stages)
        .dst_access_mask(all)];
    let info = vk::DependencyInfo::default()
        .memory_barriers(&global)
        .buffer_memory_barriers(&buffers)
        .image_memory_barriers(&images);
    // SAFETY: the caller's promise, and `objects` holds the handles.
    unsafe { device.cmd_pipeline_barrier2(commands, &info) };
}
