//! A device's limits, and checking layouts against them.

use ash::vk;
use ash::vk::DescriptorType as Type;
use ashpipe_reflect::Stage;

use crate::convert::stages_in;
use crate::{BindingDescription, LayoutDescription, LimitError, SamplerDescription, stage_flag};

/// What a device allows of layouts. A limit from an extension is 0 until it is given.
#[derive(Clone, Debug)]
#[must_use]
pub struct Limits {
    device: String,
    core: vk::PhysicalDeviceLimits,
    indexing: vk::PhysicalDeviceDescriptorIndexingProperties<'static>,
    inline: vk::PhysicalDeviceInlineUniformBlockProperties<'static>,
    acceleration: vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
    push_descriptors: u32,
}

/// Descriptor types that are counted together, with limits for a stage and for the whole layout,
/// each as a pair: without the update-after-bind sets, and with them.
struct Class {
    name: &'static str,
    types: &'static [Type],
    per_stage: Option<[u32; 2]>,
    per_layout: [u32; 2],
}

impl Limits {
    /// The limits of Vulkan 1.0.
    pub fn new(properties: &vk::PhysicalDeviceProperties) -> Self {
        Self {
            device: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
            core: properties.limits,
            indexing: Default::default(),
            inline: Default::default(),
            acceleration: Default::default(),
            push_descriptors: 0,
        }
    }

    /// Adds the limits for update-after-bind sets.
    pub fn descriptor_indexing(
        self,
        indexing: &vk::PhysicalDeviceDescriptorIndexingProperties<'static>,
    ) -> Self {
        Self { indexing: *indexing, ..self }
    }

    /// Adds the limits for inline uniform blocks.
    pub fn inline_uniform_block(
        self,
        inline: &vk::PhysicalDeviceInlineUniformBlockProperties<'static>,
    ) -> Self {
        Self { inline: *inline, ..self }
    }

    /// Adds the limits for acceleration structures.
    pub fn acceleration_structure(
        self,
        acceleration: &vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
    ) -> Self {
        Self { acceleration: *acceleration, ..self }
    }

    /// Adds the limit for push descriptors.
    pub fn push_descriptor(self, push: &vk::PhysicalDevicePushDescriptorPropertiesKHR<'_>) -> Self {
        Self { push_descriptors: push.max_push_descriptors, ..self }
    }

    /// The limits of Vulkan 1.0.
    #[inline]
    pub fn core(&self) -> &vk::PhysicalDeviceLimits {
        &self.core
    }

    /// Fails if `value` is over `limit`, which Vulkan calls `name`. `what` describes the value.
    #[inline]
    #[doc(hidden)]
    pub fn check(
        &self,
        value: impl Into<u64>,
        (name, limit): (impl std::fmt::Display, impl Into<u64>),
        what: impl FnOnce(u64) -> String,
    ) -> Result<(), LimitError> {
        match (value.into(), limit.into()) {
            (value, limit) if value <= limit => Ok(()),
            (value, limit) => Err(LimitError {
                what: what(value),
                name: name.to_string(),
                limit,
                device: self.device.clone(),
            }),
        }
    }

    /// Checks a sampler's anisotropy and level-of-detail bias.
    pub(crate) fn check_sampler(&self, sampler: &SamplerDescription) -> Result<(), LimitError> {
        let (info, core) = (sampler.raw(), &self.core);
        [
            (
                "anisotropy",
                info.max_anisotropy,
                "maxSamplerAnisotropy",
                core.max_sampler_anisotropy,
            ),
            (
                "level-of-detail bias",
                info.mip_lod_bias.abs(),
                "maxSamplerLodBias",
                core.max_sampler_lod_bias,
            ),
        ]
        .into_iter()
        .filter(|&(_, value, _, limit)| value > limit)
        .try_for_each(|(what, value, name, limit)| {
            self.check(u64::MAX, (name, limit as u64), |_| format!("a sampler's {what} of {value}"))
        })
    }

    /// Checks every limit that applies to a pipeline layout.
    pub fn check_layout(&self, layout: &LayoutDescription) -> Result<(), LimitError> {
        let core = &self.core;
        self.check(
            layout.sets.len() as u64,
            ("maxBoundDescriptorSets", core.max_bound_descriptor_sets),
            |sets| format!("a layout of {sets} sets"),
        )?;
        self.check(
            layout.push_constant_size(),
            ("maxPushConstantsSize", core.max_push_constants_size),
            |end| format!("a push-constant range that ends at byte {end}"),
        )?;
        for (index, set) in
            layout.sets.iter().enumerate().filter(|(_, set)| set.is_push_descriptor())
        {
            self.check(
                total(set.bindings.iter()),
                ("maxPushDescriptors", self.push_descriptors),
                |count| format!("set {index}, with {count} push descriptors,"),
            )?;
        }
        // Vulkan states no limit, but drivers allocate for every number up to the highest, and crash
        // where that overflows.
        for (set, binding) in layout.bindings() {
            self.check(
                binding.binding,
                ("the highest safe binding number", 1u32 << 20),
                |number| format!("binding {number} of set {set}"),
            )?;
        }
        for (set, binding) in layout.bindings().filter(|(_, binding)| binding.is_inline()) {
            let limit = ("maxInlineUniformBlockSize", self.inline.max_inline_uniform_block_size);
            self.check(binding.count.unwrap_or(0), limit, |bytes| {
                format!(
                    "the inline uniform block of {bytes} bytes at set {set}, binding {}",
                    binding.binding
                )
            })?;
        }
        if layout.sets.is_empty() {
            return Ok(());
        }
        self.check_counts(layout, false)?;
        if layout.sets.iter().any(|set| set.is_updated_after_bind()) {
            self.check_counts(layout, true)?;
        }
        Ok(())
    }

    fn check_counts(&self, layout: &LayoutDescription, late: bool) -> Result<(), LimitError> {
        let bindings = counted(layout, late);
        let stages = stages_in(
            bindings.clone().fold(Default::default(), |all, binding| all | binding.stages),
        );
        let (column, infix) = if late { (1, "UpdateAfterBind") } else { (0, "") };
        let seen_by =
            |stage| move |binding: &&BindingDescription| binding.stages.contains(stage_flag(stage));

        for Class { name, types, per_stage, per_layout } in self.classes() {
            let members = bindings.clone().filter(|binding| types.contains(&binding.ty));
            let all = total(members.clone());
            if let Some(limit) =
                per_stage.map(|limits| limits[column]).filter(|&limit| all > limit.into())
            {
                for stage in stages.clone() {
                    let count = total(members.clone().filter(seen_by(stage)));
                    self.check(
                        count,
                        (format_args!("maxPerStageDescriptor{infix}{name}"), limit),
                        |count| format!("a total of {count} such descriptors in the {stage} stage"),
                    )?;
                }
            }
            self.check(
                all,
                (format_args!("maxDescriptorSet{infix}{name}"), per_layout[column]),
                |count| format!("a total of {count} such descriptors in the layout"),
            )?;
        }

        stages.clone().try_for_each(|stage| self.check_resources(layout, stage, 0, late))
    }

    /// Checks the fragment stage's resources together with its colour targets, which count too.
    #[doc(hidden)]
    pub fn check_color_targets(
        &self,
        layout: &LayoutDescription,
        targets: u32,
    ) -> Result<(), LimitError> {
        self.check_resources(layout, Stage::Fragment, targets, false)
    }

    fn check_resources(
        &self,
        layout: &LayoutDescription,
        stage: Stage,
        targets: u32,
        late: bool,
    ) -> Result<(), LimitError> {
        const UNCOUNTED: [Type; 3] =
            [Type::SAMPLER, Type::INLINE_UNIFORM_BLOCK, Type::ACCELERATION_STRUCTURE_KHR];
        let limit = match late {
            false => ("maxPerStageResources", self.core.max_per_stage_resources),
            true => (
                "maxPerStageUpdateAfterBindResources",
                self.indexing.max_per_stage_update_after_bind_resources,
            ),
        };
        let resources = counted(layout, late).filter(|binding| {
            binding.stages.contains(stage_flag(stage)) && !UNCOUNTED.contains(&binding.ty)
        });
        let what = if targets > 0 { "resources and colour targets" } else { "resources" };
        self.check(total(resources) + u64::from(targets), limit, |count| {
            format!("a total of {count} {what} in the {stage} stage")
        })
    }

    #[rustfmt::skip]
    fn classes(&self) -> [Class; 10] {
        let (c, i, n, a) = (&self.core, &self.indexing, &self.inline, &self.acceleration);
        let class = |name, types, per_stage, per_layout| Class { name, types, per_stage, per_layout };
        [
            class("Samplers", &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
                Some([c.max_per_stage_descriptor_samplers, i.max_per_stage_descriptor_update_after_bind_samplers]),
                [c.max_descriptor_set_samplers, i.max_descriptor_set_update_after_bind_samplers]),
            class("UniformBuffers", &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC],
                Some([c.max_per_stage_descriptor_uniform_buffers, i.max_per_stage_descriptor_update_after_bind_uniform_buffers]),
                [c.max_descriptor_set_uniform_buffers, i.max_descriptor_set_update_after_bind_uniform_buffers]),
            class("UniformBuffersDynamic", &[Type::UNIFORM_BUFFER_DYNAMIC], None,
                [c.max_descriptor_set_uniform_buffers_dynamic, i.max_descriptor_set_update_after_bind_uniform_buffers_dynamic]),
            class("StorageBuffers", &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
                Some([c.max_per_stage_descriptor_storage_buffers, i.max_per_stage_descriptor_update_after_bind_storage_buffers]),
                [c.max_descriptor_set_storage_buffers, i.max_descriptor_set_update_after_bind_storage_buffers]),
            class("StorageBuffersDynamic", &[Type::STORAGE_BUFFER_DYNAMIC], None,
                [c.max_descriptor_set_storage_buffers_dynamic, i.max_descriptor_set_update_after_bind_storage_buffers_dynamic]),
            class("SampledImages", &[Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLED_IMAGE, Type::UNIFORM_TEXEL_BUFFER],
                Some([c.max_per_stage_descriptor_sampled_images, i.max_per_stage_descriptor_update_after_bind_sampled_images]),
                [c.max_descriptor_set_sampled_images, i.max_descriptor_set_update_after_bind_sampled_images]),
            class("StorageImages", &[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER],
                Some([c.max_per_stage_descriptor_storage_images, i.max_per_stage_descriptor_update_after_bind_storage_images]),
                [c.max_descriptor_set_storage_images, i.max_descriptor_set_update_after_bind_storage_images]),
            class("InputAttachments", &[Type::INPUT_ATTACHMENT],
                Some([c.max_per_stage_descriptor_input_attachments, i.max_per_stage_descriptor_update_after_bind_input_attachments]),
                [c.max_descriptor_set_input_attachments, i.max_descriptor_set_update_after_bind_input_attachments]),
            class("InlineUniformBlocks", &[Type::INLINE_UNIFORM_BLOCK],
                Some([n.max_per_stage_descriptor_inline_uniform_blocks, n.max_per_stage_descriptor_update_after_bind_inline_uniform_blocks]),
                [n.max_descriptor_set_inline_uniform_blocks, n.max_descriptor_set_update_after_bind_inline_uniform_blocks]),
            class("AccelerationStructures", &[Type::ACCELERATION_STRUCTURE_KHR],
                Some([a.max_per_stage_descriptor_acceleration_structures, a.max_per_stage_descriptor_update_after_bind_acceleration_structures]),
                [a.max_descriptor_set_acceleration_structures, a.max_descriptor_set_update_after_bind_acceleration_structures]),
        ]
    }
}

/// The plain limits leave update-after-bind sets out, and the `late` ones count every set.
fn counted(
    layout: &LayoutDescription,
    late: bool,
) -> impl Iterator<Item = &BindingDescription> + Clone {
    let sets = layout.sets.iter().filter(move |set| late || !set.is_updated_after_bind());
    sets.flat_map(|set| &set.bindings)
}

fn total<'a>(bindings: impl Iterator<Item = &'a BindingDescription>) -> u64 {
    bindings.map(|binding| u64::from(binding.descriptors())).sum()
}
