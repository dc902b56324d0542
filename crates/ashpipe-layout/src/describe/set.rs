//! Descriptor set layouts as plain data.

use std::collections::BTreeMap;

use ash::vk;
use ash::vk::DescriptorBindingFlags as Flags;

use crate::{BindingDescription, DescriptorModel, Fault, SamplerDescription};

/// The description of a `VkDescriptorSetLayout`: its bindings and flags, as plain data that needs
/// no device.
///
/// # Examples
///
/// ```
/// use ash::vk::{self, DescriptorType};
/// use ashpipe_layout::{BindingDescription, SetDescription};
///
/// let stages = vk::ShaderStageFlags::FRAGMENT;
/// let set = SetDescription::new([
///     BindingDescription::new(0, DescriptorType::UNIFORM_BUFFER, 1, stages),
///     BindingDescription::new(1, DescriptorType::COMBINED_IMAGE_SAMPLER, 4, stages),
/// ]);
/// let bindings = set.raw_bindings();
/// let info = vk::DescriptorSetLayoutCreateInfo::default().flags(set.flags()).bindings(&bindings);
/// assert_eq!(info.binding_count, 2);
/// ```
#[doc(alias = "VkDescriptorSetLayoutCreateInfo")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct SetDescription {
    pub(crate) bindings: Vec<BindingDescription>,
    pub(crate) flags: vk::DescriptorSetLayoutCreateFlags,
    pub(crate) model: DescriptorModel,
}

impl SetDescription {
    /// Creates a set from its bindings, which may come in any order.
    pub fn new(bindings: impl IntoIterator<Item = BindingDescription>) -> Self {
        let mut bindings: Vec<_> = bindings.into_iter().collect();
        bindings.sort_by_key(|binding| binding.binding);
        Self { bindings, ..Self::default() }
    }

    /// Sets the `PUSH_DESCRIPTOR_KHR` flag: the set's descriptors are pushed instead of allocated.
    /// Off by default.
    #[doc(alias = "PUSH_DESCRIPTOR_KHR")]
    pub fn with_push_descriptors(mut self) -> Self {
        self.flags |= vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        self
    }

    /// Returns the bindings, in ascending order of their numbers.
    pub fn bindings(&self) -> &[BindingDescription] {
        &self.bindings
    }

    /// Returns the binding with this number, if there is one.
    pub fn binding(&self, binding: u32) -> Option<&BindingDescription> {
        let position = self.position(binding)?;
        Some(&self.bindings[position])
    }

    pub(crate) fn position(&self, binding: u32) -> Option<usize> {
        self.bindings.binary_search_by_key(&binding, |own| own.binding).ok()
    }

    /// Returns the bindings as Vulkan's structs; see [`BindingDescription::raw`].
    #[doc(alias = "pBindings")]
    pub fn raw_bindings(&self) -> Vec<vk::DescriptorSetLayoutBinding<'static>> {
        self.bindings.iter().map(BindingDescription::raw).collect()
    }

    /// Returns the flags to create the set layout with. They include `UPDATE_AFTER_BIND_POOL` and
    /// `DESCRIPTOR_BUFFER_EXT` where its bindings and its model need them.
    pub fn flags(&self) -> vk::DescriptorSetLayoutCreateFlags {
        let mut flags = self.flags;
        // Vulkan requires this flag of a set as soon as one binding is updated after bind.
        if self.is_updated_after_bind() {
            flags |= vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        if self.model == DescriptorModel::Buffer {
            flags |= vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT;
        }
        flags
    }

    /// Returns whether the set's descriptors are pushed instead of allocated.
    #[inline]
    pub fn is_push_descriptor(&self) -> bool {
        self.flags.contains(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
    }

    /// Returns whether the set must be allocated from an update-after-bind pool.
    pub fn is_updated_after_bind(&self) -> bool {
        self.flags.contains(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
            || self.bindings.iter().any(|binding| binding.flags.contains(Flags::UPDATE_AFTER_BIND))
    }

    /// Returns whether only `vkGetDescriptorSetLayoutSupport` can tell if a device allows the set.
    ///
    /// That is so if it has more descriptors than `max_per_set_descriptors`, or mutable descriptors
    /// of types that are optional. It is never so for descriptor heaps.
    pub fn needs_support(&self, max_per_set_descriptors: u32) -> bool {
        if self.model == DescriptorModel::Heap {
            return false;
        }
        self.descriptors() > max_per_set_descriptors.into()
            || self.bindings.iter().any(BindingDescription::is_unusually_mutable)
    }

    pub(crate) fn descriptors(&self) -> u64 {
        self.bindings.iter().map(|binding| u64::from(binding.descriptors())).sum()
    }

    /// Returns the `pPoolSizes` of a descriptor pool that can hold one such set. The list is empty
    /// for push descriptors, descriptor buffers and heaps.
    #[doc(alias = "pPoolSizes")]
    pub fn pool_sizes(&self) -> Vec<vk::DescriptorPoolSize> {
        pool_sizes(std::slice::from_ref(self))
    }

    /// Adds what Vulkan would refuse. `fault` makes one of a binding's number and a problem.
    pub(crate) fn check(&self, fault: impl Fn(u32, &str) -> Fault, faults: &mut Vec<Fault>) {
        // The bindings are sorted, so any that share a number are neighbours.
        for same_number in self.bindings.chunk_by(|a, b| a.binding == b.binding) {
            let binding = &same_number[0];
            let problem = if same_number.len() > 1 {
                Some("is given twice")
            } else if let Some(problem) = binding.problem(self) {
                Some(problem)
            } else {
                binding.samplers.iter().find_map(SamplerDescription::problem)
            };
            if let Some(problem) = problem {
                faults.push(fault(binding.binding, problem));
            }
        }
    }
}

pub(super) fn pool_sizes(sets: &[SetDescription]) -> Vec<vk::DescriptorPoolSize> {
    let mut totals = BTreeMap::<vk::DescriptorType, u32>::new();
    for set in sets {
        // Push descriptors live in the command buffer, and take nothing from a pool.
        if set.is_push_descriptor() || set.model != DescriptorModel::Sets {
            continue;
        }
        for binding in &set.bindings {
            // A pool measures inline uniform blocks in bytes, just as their count does.
            let total = totals.entry(binding.ty).or_default();
            *total = total.saturating_add(binding.count.unwrap_or(0));
        }
    }

    let mut sizes = Vec::new();
    for (ty, descriptor_count) in totals {
        // Vulkan forbids a pool size of 0.
        if descriptor_count > 0 {
            sizes.push(vk::DescriptorPoolSize { ty, descriptor_count });
        }
    }
    sizes
}
