//! One binding of a descriptor set layout, as plain data.

use ash::vk;
use ash::vk::{DescriptorBindingFlags as Flags, DescriptorType as Type};
use ashpipe_reflect::{Count, DescriptorKind};

use crate::convert::{are_known_stages, descriptor_kind};
use crate::{Placement, SamplerDescription, SetDescription};

/// Every device with mutable descriptors allows any mix of these.
const ALWAYS_MUTABLE: [Type; 6] = [
    Type::SAMPLED_IMAGE,
    Type::STORAGE_IMAGE,
    Type::UNIFORM_TEXEL_BUFFER,
    Type::STORAGE_TEXEL_BUFFER,
    Type::UNIFORM_BUFFER,
    Type::STORAGE_BUFFER,
];

/// Each device decides whether these can be mutable. No other type can.
const PERHAPS_MUTABLE: [Type; 3] =
    [Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER, Type::ACCELERATION_STRUCTURE_KHR];

pub(super) fn may_be_mutable(ty: Type) -> bool {
    ALWAYS_MUTABLE.contains(&ty) || PERHAPS_MUTABLE.contains(&ty)
}

/// One binding of a [`SetDescription`]: a `VkDescriptorSetLayoutBinding` with its flags and
/// immutable samplers, as plain data.
///
/// # Examples
///
/// ```
/// use ash::vk;
/// use ashpipe_layout::BindingDescription;
///
/// let ty = vk::DescriptorType::SAMPLED_IMAGE;
/// let textures = BindingDescription::new(0, ty, 1024, vk::ShaderStageFlags::FRAGMENT)
///     .with_flags(vk::DescriptorBindingFlags::PARTIALLY_BOUND);
/// assert_eq!(textures.raw().descriptor_count, 1024);
/// ```
#[doc(alias = "VkDescriptorSetLayoutBinding")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct BindingDescription {
    pub(crate) binding: u32,
    pub(crate) ty: vk::DescriptorType,
    /// What the descriptors of a mutable binding can be, ascending.
    pub(crate) mutable_types: Vec<vk::DescriptorType>,
    /// `None` for a runtime array that has not been given a count.
    pub(crate) count: Option<u32>,
    pub(crate) stages: vk::ShaderStageFlags,
    pub(crate) flags: Flags,
    /// One for all descriptors, or one for each.
    pub(crate) samplers: Vec<SamplerDescription>,
    /// The immutable samplers of an adopted set layout, which only its creator knows.
    pub(crate) raw_samplers: Vec<u64>,
    pub(crate) placement: Option<Placement>,
}

impl BindingDescription {
    /// Creates a binding from its `binding`, `descriptorType`, `descriptorCount` and `stageFlags`.
    /// For an inline uniform block, `count` is in bytes.
    pub fn new(
        binding: u32,
        ty: vk::DescriptorType,
        count: u32,
        stages: vk::ShaderStageFlags,
    ) -> Self {
        Self {
            binding,
            ty,
            mutable_types: Vec::new(),
            count: Some(count),
            stages,
            flags: Flags::empty(),
            samplers: Vec::new(),
            raw_samplers: Vec::new(),
            placement: None,
        }
    }

    /// Sets the binding's entry in `pBindingFlags`. No flags are set by default.
    #[doc(alias = "pBindingFlags")]
    pub fn with_flags(self, flags: vk::DescriptorBindingFlags) -> Self {
        Self { flags, ..self }
    }

    /// Sets `pImmutableSamplers`: one sampler for all descriptors, or one for each. There are none
    /// by default.
    #[doc(alias = "pImmutableSamplers")]
    pub fn with_samplers(self, samplers: impl IntoIterator<Item = SamplerDescription>) -> Self {
        Self { samplers: samplers.into_iter().collect(), ..self }
    }

    /// Sets `descriptorType` to `MUTABLE_EXT`, so that each descriptor can be of any of `types`.
    /// These become the binding's `pDescriptorTypes`. By default it has the one type given to
    /// [`new`](Self::new).
    #[doc(alias("pDescriptorTypes", "VkMutableDescriptorTypeListEXT"))]
    pub fn with_mutable_types(self, types: impl IntoIterator<Item = vk::DescriptorType>) -> Self {
        let mut mutable_types: Vec<_> = types.into_iter().collect();
        mutable_types.sort_unstable();
        mutable_types.dedup();
        Self { ty: Type::MUTABLE_EXT, mutable_types, ..self }
    }

    /// Returns the binding number.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// Returns the binding's `descriptorType`.
    #[doc(alias = "descriptorType")]
    pub fn ty(&self) -> vk::DescriptorType {
        self.ty
    }

    /// Returns the types that the descriptors can have: those of a mutable binding in ascending
    /// order, or else the binding's one type.
    ///
    /// [`raw`](Self::raw) has no place for a mutable binding's list, which goes in a
    /// `vk::MutableDescriptorTypeCreateInfoEXT`.
    pub fn types(&self) -> &[vk::DescriptorType] {
        if self.is_mutable() { &self.mutable_types } else { std::slice::from_ref(&self.ty) }
    }

    /// Returns the binding's [`types`](Self::types) as a shader declares them.
    pub fn kinds(&self) -> impl Iterator<Item = DescriptorKind> + Clone {
        self.types().iter().map(|&ty| descriptor_kind(ty))
    }

    /// Returns the descriptor type as a shader declares it. To a shader, dynamic buffers and inline
    /// uniform blocks are plain buffers.
    pub fn kind(&self) -> DescriptorKind {
        descriptor_kind(self.ty)
    }

    /// Returns the binding's `descriptorCount`, which is in bytes for an inline uniform block. It
    /// is [`Count::Runtime`] for a runtime array that has not been given a count.
    #[doc(alias = "descriptorCount")]
    pub fn count(&self) -> Count {
        match self.count {
            Some(count) => Count::Fixed(count),
            None => Count::Runtime,
        }
    }

    /// Returns the binding's `stageFlags`: the stages that can access it.
    #[doc(alias = "stageFlags")]
    pub fn stages(&self) -> vk::ShaderStageFlags {
        self.stages
    }

    /// Returns the binding's `VkDescriptorBindingFlags`.
    pub fn flags(&self) -> vk::DescriptorBindingFlags {
        self.flags
    }

    /// Returns the descriptions of the immutable samplers that are created with the set layout.
    pub fn samplers(&self) -> &[SamplerDescription] {
        &self.samplers
    }

    /// Returns whether the binding is a uniform or storage buffer with a dynamic offset.
    pub fn is_dynamic(&self) -> bool {
        matches!(self.ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
    }

    /// Returns the binding as Vulkan's struct, without its immutable samplers. A runtime array that
    /// has no count gets a `descriptorCount` of 0.
    pub fn raw(&self) -> vk::DescriptorSetLayoutBinding<'static> {
        vk::DescriptorSetLayoutBinding::default()
            .binding(self.binding)
            .descriptor_type(self.ty)
            .descriptor_count(self.count.unwrap_or(0))
            .stage_flags(self.stages)
    }

    #[inline]
    pub(crate) fn is_mutable(&self) -> bool {
        self.ty == Type::MUTABLE_EXT
    }

    /// Whether it is mutable among types that not every device can mix.
    pub(super) fn is_unusually_mutable(&self) -> bool {
        self.mutable_types.iter().any(|ty| !ALWAYS_MUTABLE.contains(ty))
    }

    #[inline]
    pub(crate) fn is_inline(&self) -> bool {
        self.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK
    }

    /// Returns whether the binding has immutable samplers, whether from descriptions or from an
    /// adopted set layout.
    pub fn has_immutable_samplers(&self) -> bool {
        !self.samplers.is_empty() || !self.raw_samplers.is_empty()
    }

    /// The count, with an inline uniform block as one descriptor.
    #[inline]
    pub(crate) fn descriptors(&self) -> u32 {
        if self.is_inline() { 1 } else { self.count.unwrap_or(0) }
    }

    /// The first rule of `vkCreateDescriptorSetLayout` that it breaks as part of `set`.
    pub(super) fn problem(&self, set: &SetDescription) -> Option<&'static str> {
        let Some(count) = self.count else {
            return Some("is a runtime array, so it needs a count: see `Overrides::count`");
        };
        let kind = self.kind();
        if kind == DescriptorKind::Other {
            return Some("has a descriptor type that ashpipe does not know");
        }
        if !are_known_stages(self.stages) {
            return Some("is for stages that ashpipe does not know; `ALL` stands only by itself");
        }
        if self.is_mutable() || !self.mutable_types.is_empty() {
            if !self.is_mutable() || self.mutable_types.is_empty() {
                return Some("is mutable, so it needs types: see `with_mutable_types`");
            }
            if !self.mutable_types.is_sorted_by(|a, b| a < b)
                || !self.mutable_types.iter().all(|&ty| may_be_mutable(ty))
            {
                return Some("is mutable, but has a type that cannot be");
            }
            if set.is_push_descriptor() {
                return Some("is mutable, which push descriptors cannot be");
            }
        }
        if let Some(problem) = self.model_problem(set) {
            return Some(problem);
        }
        if let Some(problem) = self.flags_problem(set) {
            return Some(problem);
        }

        let is_fragment_only = vk::ShaderStageFlags::FRAGMENT.contains(self.stages);
        if kind == DescriptorKind::InputAttachment && !is_fragment_only {
            return Some("is an input attachment, which only the fragment stage can see");
        }
        // The count of an inline uniform block is its size in bytes.
        if self.is_inline() && !count.is_multiple_of(4) {
            return Some("is an inline uniform block whose size is not a multiple of 4");
        }

        let samplers = self.samplers.len() as u32;
        if samplers > 0 && !kind.serves(DescriptorKind::Sampler) {
            return Some("takes no sampler, but is given immutable ones");
        }
        if samplers > 1 && samplers != count {
            return Some("needs one immutable sampler for all its descriptors, or one for each");
        }
        None
    }

    /// The first rule that it breaks of those about its own flags and the flags of `set`.
    fn flags_problem(&self, set: &SetDescription) -> Option<&'static str> {
        let known = Flags::UPDATE_AFTER_BIND
            | Flags::UPDATE_UNUSED_WHILE_PENDING
            | Flags::PARTIALLY_BOUND
            | Flags::VARIABLE_DESCRIPTOR_COUNT;
        if !known.contains(self.flags) {
            return Some("has a flag that ashpipe does not know");
        }
        if self.flags.contains(Flags::VARIABLE_DESCRIPTOR_COUNT) {
            let is_last = set.bindings.last().is_some_and(|last| last.binding == self.binding);
            if !is_last {
                return Some("has a variable count, but is not the last binding of its set");
            }
            if self.is_dynamic() {
                return Some("is a dynamic buffer, which cannot have a variable count");
            }
        }

        if self.flags.contains(Flags::UPDATE_AFTER_BIND)
            && self.kind() == DescriptorKind::InputAttachment
        {
            return Some("is an input attachment, which cannot be updated after bind");
        }
        // Vulkan forbids this even if it is another binding that is updated after bind.
        if self.is_dynamic() && set.is_updated_after_bind() {
            return Some("is a dynamic buffer, in a set that is updated after bind");
        }

        if set.is_push_descriptor() {
            if self.is_dynamic() || self.is_inline() {
                return Some("is dynamic or inline, which push descriptors cannot be");
            }
            // `PARTIALLY_BOUND` is the only binding flag that push descriptors may have.
            if !Flags::PARTIALLY_BOUND.contains(self.flags) {
                return Some(
                    "is a push descriptor, which cannot be updated after bind or have a variable count",
                );
            }
        }
        None
    }
}
