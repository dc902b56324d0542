//! Whether a range of a buffer suits a binding.

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use super::refusal::Cause;
use super::slot::Slot;
use crate::{BindError, Limits};

/// The usage that a buffer needs to be a descriptor of `kind`.
#[inline]
pub(super) fn buffer_usage(kind: Kind) -> vk::BufferUsageFlags {
    match kind {
        Kind::UniformBuffer => vk::BufferUsageFlags::UNIFORM_BUFFER,
        Kind::UniformTexelBuffer => vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER,
        Kind::StorageTexelBuffer => vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER,
        _ => vk::BufferUsageFlags::STORAGE_BUFFER,
    }
}

/// Checks that a buffer with the usage `given` has the flag that is `needed`.
#[inline]
pub(super) fn check_buffer_usage(
    given: vk::BufferUsageFlags,
    needed: vk::BufferUsageFlags,
    slot: &Slot,
    element: u32,
) -> Result<(), BindError> {
    if given.contains(needed) {
        return Ok(());
    }
    let problem = format!("needs {needed:?} usage, but is given something with {given:?}");
    Err(slot.unsuited(element, Cause::BufferUsage { needed, given }, problem))
}

/// A device's limits on uniform or on storage buffers, each with Vulkan's name for it.
pub(super) struct BufferLimits {
    pub(super) alignment: u64,
    pub(super) alignment_name: &'static str,
    max_range: u32,
    max_range_name: &'static str,
}

impl BufferLimits {
    #[inline]
    pub(super) fn of(kind: Kind, limits: &Limits) -> Self {
        let core = limits.core();
        match kind {
            Kind::UniformBuffer => Self {
                alignment: core.min_uniform_buffer_offset_alignment,
                alignment_name: "minUniformBufferOffsetAlignment",
                max_range: core.max_uniform_buffer_range,
                max_range_name: "maxUniformBufferRange",
            },
            _ => Self {
                alignment: core.min_storage_buffer_offset_alignment,
                alignment_name: "minStorageBufferOffsetAlignment",
                max_range: core.max_storage_buffer_range,
                max_range_name: "maxStorageBufferRange",
            },
        }
    }
}

/// All that [`check_buffer`] asks for one binding, gathered for a quick test. The default admits
/// nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct BufferRule {
    count: u32,
    usage: vk::BufferUsageFlags,
    least_range: u64,
    most_range: u64,
    /// The bits that an offset may not have.
    misalignment: u64,
}

impl BufferRule {
    pub(super) fn new(slot: &Slot, limits: &Limits) -> Self {
        let BufferLimits { alignment, max_range, .. } = BufferLimits::of(slot.kind, limits);
        Self {
            count: slot.layout.descriptors(),
            usage: buffer_usage(slot.kind),
            least_range: slot.block_size.max(1),
            most_range: max_range.into(),
            misalignment: alignment.wrapping_sub(1),
        }
    }

    /// `usage` and `size` are those of the whole buffer.
    #[inline(always)]
    pub(super) fn admits(
        &self,
        element: u32,
        info: vk::DescriptorBufferInfo,
        usage: vk::BufferUsageFlags,
        size: u64,
    ) -> bool {
        element < self.count
            && usage.contains(self.usage)
            && (self.least_range..=self.most_range).contains(&info.range)
            && info.offset & self.misalignment == 0
            && info.offset.saturating_add(info.range) <= size
    }
}

/// Checks `info` as descriptor `element` of `slot`, where shaders read a block of `block_size`.
/// `usage` and `size` are those of the whole buffer.
pub(super) fn check_buffer(
    info: vk::DescriptorBufferInfo,
    usage: vk::BufferUsageFlags,
    size: u64,
    block_size: u64,
    slot: &Slot,
    element: u32,
    limits: &Limits,
) -> Result<(), BindError> {
    let vk::DescriptorBufferInfo { offset, range, .. } = info;
    let BufferLimits { alignment, alignment_name, max_range, max_range_name } =
        BufferLimits::of(slot.kind, limits);

    let end = offset.saturating_add(range);
    if end > size {
        let problem = format!("is given bytes {offset}..{end} of a buffer that has {size}");
        return Err(slot.unsuited(element, Cause::OutOfRange, problem));
    }
    // Vulkan allows no empty range, even for a block that is only a runtime array.
    let needed = block_size.max(1);
    if range < needed {
        let problem = format!("needs at least {needed} bytes, but is given {range}");
        return Err(slot.unsuited(element, Cause::TooSmall, problem));
    }
    // The alignment is a power of two, so a mask does the work of a division.
    if offset & alignment.wrapping_sub(1) != 0 {
        let problem = format!(
            "is given offset {offset}, which is not a multiple of {alignment_name}, {alignment}"
        );
        return Err(slot.unsuited(element, Cause::Misaligned, problem));
    }
    check_buffer_usage(usage, buffer_usage(slot.kind), slot, element)?;
    limits.check(range, (max_range_name, max_range), |bytes| {
        format!("the range of {bytes} bytes given to {}", slot.element_label(element))
    })?;
    Ok(())
}
