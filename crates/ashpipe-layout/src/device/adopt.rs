//! Describing a set layout that someone else created.

use std::ffi::c_void;

use ash::vk::{self, Handle};
use ashpipe_reflect::DescriptorKind;

use crate::{BindingDescription, DescriptorModel, SetDescription};

/// # Safety
///
/// The arrays and the chain of `info` are valid to read.
pub(super) unsafe fn describe_set(info: &vk::DescriptorSetLayoutCreateInfo<'_>) -> SetDescription {
    // SAFETY: the caller's promise.
    let raw_bindings = unsafe { slice(info.p_bindings, info.binding_count) };
    // SAFETY: as above.
    let flags = match unsafe { find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next) }
    {
        // SAFETY: as above.
        Some(found) => unsafe { slice(found.p_binding_flags, found.binding_count) },
        None => &[],
    };
    // SAFETY: as above.
    let type_lists = match unsafe { find::<vk::MutableDescriptorTypeCreateInfoEXT>(info.p_next) } {
        // SAFETY: as above.
        Some(found) => unsafe {
            slice(found.p_mutable_descriptor_type_lists, found.mutable_descriptor_type_list_count)
        },
        None => &[],
    };

    let mut bindings = Vec::new();
    for (index, raw) in raw_bindings.iter().enumerate() {
        let count = raw.descriptor_count;
        let mut binding =
            BindingDescription::new(raw.binding, raw.descriptor_type, count, raw.stage_flags);
        // For other types Vulkan ignores the pointer, which may then dangle.
        if binding.kind().serves(DescriptorKind::Sampler) {
            // SAFETY: for these types it is null, or leads to a sampler for each descriptor.
            let samplers = unsafe { slice(raw.p_immutable_samplers, count) };
            binding.raw_samplers = samplers.iter().map(|sampler| sampler.as_raw()).collect();
        }
        if binding.is_mutable()
            && let Some(list) = type_lists.get(index)
        {
            // SAFETY: the caller's promise.
            let types = unsafe { slice(list.p_descriptor_types, list.descriptor_type_count) };
            binding = binding.with_mutable_types(types.iter().copied());
        }
        binding.flags = flags.get(index).copied().unwrap_or_default();
        bindings.push(binding);
    }
    let mut set = SetDescription::new(bindings);
    let for_buffers = vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT;
    set.flags = info.flags & !for_buffers;
    if info.flags.contains(for_buffers) {
        set.model = DescriptorModel::Buffer;
    }
    set
}

/// The struct of type `T` in a chain.
///
/// # Safety
///
/// `next` is null, or starts a valid chain that lives for `'a`.
unsafe fn find<'a, T: vk::TaggedStructure>(mut next: *const c_void) -> Option<&'a T> {
    // SAFETY: every struct in a chain starts with this header.
    while let Some(header) = unsafe { next.cast::<vk::BaseInStructure>().as_ref() } {
        if header.s_type == T::STRUCTURE_TYPE {
            // SAFETY: its `sType` says which struct it is.
            return Some(unsafe { &*next.cast() });
        }
        next = header.p_next.cast();
    }
    None
}

/// # Safety
///
/// `pointer` is null, or leads to `count` values that live for `'a`.
unsafe fn slice<'a, T>(pointer: *const T, count: u32) -> &'a [T] {
    if pointer.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(pointer, count as usize) }
}
