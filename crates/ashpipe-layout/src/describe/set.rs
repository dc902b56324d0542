//! Descriptor set layouts as plain data.

use ash::vk;
use ash::vk::DescriptorBindingFlags as Flags;
use ashpipe_reflect::{Count, DescriptorKind};

use crate::convert::descriptor_kind;
#[cfg(feature = "__serde")]
use crate::plain::raw;
use crate::{Fault, SamplerDescription};

/// One binding of a [`SetDescription`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct BindingDescription {
    pub(crate) binding: u32,
    #[cfg_attr(feature = "__serde", serde(with = "raw"))]
    pub(crate) ty: vk::DescriptorType,
    /// `None` for a runtime array that has not been given a count.
    pub(crate) count: Option<u32>,
    #[cfg_attr(feature = "__serde", serde(with = "raw"))]
    pub(crate) stages: vk::ShaderStageFlags,
    #[cfg_attr(feature = "__serde", serde(with = "raw"))]
    pub(crate) flags: Flags,
    /// One for all descriptors, or one for each.
    pub(crate) samplers: Vec<SamplerDescription>,
    /// The immutable samplers of an adopted set layout, which only its creator knows.
    pub(crate) raw_samplers: Vec<u64>,
}

impl BindingDescription {
    /// A binding of your own. For an inline uniform block, `count` is in bytes.
    pub fn new(
        binding: u32,
        ty: vk::DescriptorType,
        count: u32,
        stages: vk::ShaderStageFlags,
    ) -> Self {
        let (samplers, raw_samplers) = Default::default();
        Self {
            binding,
            ty,
            count: Some(count),
            stages,
            flags: Flags::empty(),
            samplers,
            raw_samplers,
        }
    }

    /// Sets the binding flags.
    pub fn with_flags(self, flags: vk::DescriptorBindingFlags) -> Self {
        Self { flags, ..self }
    }

    /// Gives it immutable samplers: one for all descriptors, or one for each.
    pub fn with_samplers(self, samplers: impl IntoIterator<Item = SamplerDescription>) -> Self {
        Self { samplers: samplers.into_iter().collect(), ..self }
    }

    /// The binding number.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The descriptor type.
    pub fn ty(&self) -> vk::DescriptorType {
        self.ty
    }

    /// The type as a shader sees it, to which dynamic and inline buffers are plain ones.
    pub fn kind(&self) -> DescriptorKind {
        descriptor_kind(self.ty)
    }

    /// How many descriptors there are; for an inline uniform block, how many bytes.
    pub fn count(&self) -> Count {
        self.count.map_or(Count::Runtime, Count::Fixed)
    }

    /// The stages that can use it.
    pub fn stages(&self) -> vk::ShaderStageFlags {
        self.stages
    }

    /// The binding flags.
    pub fn flags(&self) -> vk::DescriptorBindingFlags {
        self.flags
    }

    /// The immutable samplers that the layout makes for it.
    pub fn samplers(&self) -> &[SamplerDescription] {
        &self.samplers
    }

    /// Whether it is a buffer that takes a dynamic offset.
    pub fn is_dynamic(&self) -> bool {
        use vk::DescriptorType as Type;
        matches!(self.ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
    }

    /// As Vulkan takes it, without immutable samplers. A runtime array with no count has 0.
    pub fn raw(&self) -> vk::DescriptorSetLayoutBinding<'static> {
        vk::DescriptorSetLayoutBinding::default()
            .binding(self.binding)
            .descriptor_type(self.ty)
            .descriptor_count(self.count.unwrap_or(0))
            .stage_flags(self.stages)
    }

    #[inline]
    pub(crate) fn is_inline(&self) -> bool {
        self.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK
    }

    pub(crate) fn has_immutable_samplers(&self) -> bool {
        !self.samplers.is_empty() || !self.raw_samplers.is_empty()
    }

    /// The count, with an inline uniform block as one descriptor.
    #[inline]
    pub(crate) fn descriptors(&self) -> u32 {
        if self.is_inline() { 1 } else { self.count.unwrap_or(0) }
    }

    /// The first rule of `vkCreateDescriptorSetLayout` that it breaks as part of `set`.
    fn problem(&self, set: &SetDescription) -> Option<&'static str> {
        let (kind, is_push) = (self.kind(), set.is_push_descriptor());
        let is_variable = self.flags.contains(Flags::VARIABLE_DESCRIPTOR_COUNT);
        let is_late = self.flags.contains(Flags::UPDATE_AFTER_BIND);
        let is_attachment = kind == DescriptorKind::InputAttachment;
        let is_last = set.bindings.last().is_some_and(|last| last.binding == self.binding);
        let samplers = self.samplers.len() as u32;
        let rules = [
            (
                self.count.is_none(),
                "is a runtime array, so it needs a count: see `Overrides::count`",
            ),
            (kind == DescriptorKind::Other, "has a descriptor type that ashpipe does not know"),
            (
                is_variable && !is_last,
                "has a variable count, but is not the last binding of its set",
            ),
            (
                is_variable && self.is_dynamic(),
                "is a dynamic buffer, which cannot have a variable count",
            ),
            (
                is_late && is_attachment,
                "is an input attachment, which cannot be updated after bind",
            ),
            (
                self.is_dynamic() && set.is_updated_after_bind(),
                "is a dynamic buffer, in a set that is updated after bind",
            ),
            (
                is_push && (self.is_dynamic() || self.is_inline()),
                "is dynamic or inline, which push descriptors cannot be",
            ),
            (
                is_push && !Flags::PARTIALLY_BOUND.contains(self.flags),
                "is a push descriptor, which cannot be updated after bind or have a variable count",
            ),
            (
                is_attachment && !vk::ShaderStageFlags::FRAGMENT.contains(self.stages),
                "is an input attachment, which only the fragment stage can see",
            ),
            (
                self.is_inline() && self.count.is_some_and(|bytes| bytes % 4 != 0),
                "is an inline uniform block whose size is not a multiple of 4",
            ),
            (
                samplers > 0 && !kind.serves(DescriptorKind::Sampler),
                "takes no sampler, but is given immutable ones",
            ),
            (
                samplers > 1 && Some(samplers) != self.count,
                "needs one immutable sampler for all its descriptors, or one for each",
            ),
        ];
        rules.into_iter().find_map(|(is_broken, problem)| is_broken.then_some(problem))
    }
}

/// What a `VkDescriptorSetLayout` is made of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct SetDescription {
    pub(crate) bindings: Vec<BindingDescription>,
    #[cfg_attr(feature = "__serde", serde(with = "raw"))]
    pub(crate) flags: vk::DescriptorSetLayoutCreateFlags,
}

impl SetDescription {
    /// A set of your own.
    pub fn new(bindings: impl IntoIterator<Item = BindingDescription>) -> Self {
        let mut bindings: Vec<_> = bindings.into_iter().collect();
        bindings.sort_by_key(|binding| binding.binding);
        Self { bindings, flags: Default::default() }
    }

    /// Makes it a set whose descriptors are pushed instead of allocated.
    pub fn with_push_descriptors(mut self) -> Self {
        self.flags |= vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        self
    }

    /// The bindings, ascending.
    pub fn bindings(&self) -> &[BindingDescription] {
        &self.bindings
    }

    /// The binding with this number.
    pub fn binding(&self, binding: u32) -> Option<&BindingDescription> {
        self.position(binding).map(|position| &self.bindings[position])
    }

    pub(crate) fn position(&self, binding: u32) -> Option<usize> {
        self.bindings.binary_search_by_key(&binding, |own| own.binding).ok()
    }

    /// The bindings as Vulkan takes them; see [`BindingDescription::raw`].
    pub fn raw_bindings(&self) -> Vec<vk::DescriptorSetLayoutBinding<'static>> {
        self.bindings.iter().map(BindingDescription::raw).collect()
    }

    /// The flags to create it with.
    pub fn flags(&self) -> vk::DescriptorSetLayoutCreateFlags {
        match self.is_updated_after_bind() {
            true => self.flags | vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL,
            false => self.flags,
        }
    }

    /// Whether its descriptors are pushed instead of allocated.
    #[inline]
    pub fn is_push_descriptor(&self) -> bool {
        self.flags.contains(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
    }

    /// Whether it must be allocated from an update-after-bind pool.
    pub fn is_updated_after_bind(&self) -> bool {
        self.flags.contains(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
            || self.bindings.iter().any(|binding| binding.flags.contains(Flags::UPDATE_AFTER_BIND))
    }

    /// What a descriptor pool needs for one such set.
    pub fn pool_sizes(&self) -> Vec<vk::DescriptorPoolSize> {
        pool_sizes(std::slice::from_ref(self))
    }

    /// Adds what Vulkan would refuse. `label` names a binding by its number.
    pub(crate) fn check(&self, label: impl Fn(u32) -> String, faults: &mut Vec<Fault>) {
        for same in self.bindings.chunk_by(|a, b| a.binding == b.binding) {
            let problem =
                if same.len() > 1 { Some("is given twice") } else { same[0].problem(self) };
            let problem =
                problem.or_else(|| same[0].samplers.iter().find_map(SamplerDescription::problem));
            if let Some(problem) = problem {
                faults
                    .push(Fault::Layout { item: label(same[0].binding), problem: problem.into() });
            }
        }
    }
}

pub(super) fn pool_sizes(sets: &[SetDescription]) -> Vec<vk::DescriptorPoolSize> {
    let mut totals = std::collections::BTreeMap::<_, u32>::new();
    let allocated = sets.iter().filter(|set| !set.is_push_descriptor());
    for binding in allocated.flat_map(|set| &set.bindings) {
        let total = totals.entry(binding.ty).or_default();
        *total = total.saturating_add(binding.count.unwrap_or(0));
    }
    let sizes = totals.into_iter().filter(|&(_, count)| count > 0);
    sizes.map(|(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count }).collect()
}
