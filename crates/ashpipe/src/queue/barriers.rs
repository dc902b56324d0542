//! Handing a barrier to Vulkan.

use std::sync::Arc;

use ash::vk;

use crate::resource::{Handle, Object};
use crate::track::{Barrier, Transition};

// Hazards are told apart by stage alone, so a write is made visible to every access of a stage.
const WRITES: vk::AccessFlags2 = vk::AccessFlags2::MEMORY_WRITE;
const ALL: vk::AccessFlags2 =
    vk::AccessFlags2::from_raw(WRITES.as_raw() | vk::AccessFlags2::MEMORY_READ.as_raw());

/// Records `barrier`, and clears it. Its transitions are of `objects`.
///
/// # Safety
///
/// `commands` is recording on `device`, outside any pass.
#[inline]
pub(super) unsafe fn record(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    barrier: &mut Barrier,
    objects: &[Arc<Object>],
) {
    let mut images = Vec::new();
    for transition in &barrier.transitions {
        add_images(&mut images, transition, &objects[transition.resource]);
    }
    let global = vk::MemoryBarrier2::default()
        .src_stage_mask(barrier.src_stages)
        .src_access_mask(WRITES)
        .dst_stage_mask(barrier.dst_stages)
        .dst_access_mask(ALL);
    let mut info = vk::DependencyInfo::default().image_memory_barriers(&images);
    if !barrier.dst_stages.is_empty() {
        info = info.memory_barriers(std::slice::from_ref(&global));
    }
    // SAFETY: the caller's promise, and `objects` holds the images.
    unsafe { device.cmd_pipeline_barrier2(commands, &info) };
    barrier.clear();
}

/// A run of cells can be the end of one level, some whole levels, and the start of another.
fn add_images(
    images: &mut Vec<vk::ImageMemoryBarrier2<'static>>,
    transition: &Transition,
    object: &Object,
) {
    let Handle::Image { raw, aspects, layers, .. } = object.handle else { return };
    let Transition { src_stages, dst_stages, old_layout, new_layout, .. } = *transition;
    let template = vk::ImageMemoryBarrier2::default()
        .src_stage_mask(src_stages)
        .src_access_mask(if src_stages.is_empty() { vk::AccessFlags2::NONE } else { WRITES })
        .dst_stage_mask(dst_stages)
        .dst_access_mask(ALL)
        .old_layout(old_layout)
        .new_layout(new_layout)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(raw);

    let mut cell = transition.cells.start as u32;
    let end = transition.cells.end as u32;
    while cell < end {
        let first_layer = cell % layers;
        let layer_count = (layers - first_layer).min(end - cell);
        let level_count = if layer_count == layers { (end - cell) / layers } else { 1 };
        images.push(template.subresource_range(vk::ImageSubresourceRange {
            aspect_mask: aspects,
            base_mip_level: cell / layers,
            level_count,
            base_array_layer: first_layer,
            // With `maintenance9`, a count of 1 would be only the first slice of a 3D image.
            layer_count: if layer_count == layers {
                vk::REMAINING_ARRAY_LAYERS
            } else {
                layer_count
            },
        }));
        cell += level_count * layer_count;
    }
}
