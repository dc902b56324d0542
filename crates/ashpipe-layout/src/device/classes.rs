//! Which descriptor types count toward which limits.

use ash::vk::DescriptorType as Type;

use crate::Properties;

/// Descriptor types that are counted together, with their limits.
pub(super) struct Class {
    /// How the names of its limits end.
    pub(super) name: &'static str,
    pub(super) types: &'static [Type],
    /// Dynamic buffers have no such limit of their own.
    pub(super) per_stage: Option<Limit>,
    /// Vulkan calls these `maxDescriptorSet...`, but they are for a whole pipeline layout.
    pub(super) per_layout: Limit,
}

/// The two forms of a limit.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// For the sets that are not updated after bind.
    pub(super) plain: u32,
    /// For all sets, once any is.
    pub(super) after_bind: u32,
}

pub(super) fn classes(properties: &Properties) -> [Class; 10] {
    let core = &properties.core.limits;
    let indexing = &properties.descriptor_indexing;
    let inline = &properties.inline_uniform_block;
    let rays = &properties.acceleration_structure;
    [
        Class {
            name: "Samplers",
            types: &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
            per_stage: Some(Limit {
                plain: core.max_per_stage_descriptor_samplers,
                after_bind: indexing.max_per_stage_descriptor_update_after_bind_samplers,
            }),
            per_layout: Limit {
                plain: core.max_descriptor_set_samplers,
                after_bind: indexing.max_descriptor_set_update_after_bind_samplers,
            },
        },
        Class {
            name: "UniformBuffers",
            types: &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC],
            per_stage: Some(Limit {
                plain: core.max_per_stage_descriptor_uniform_buffers,
                after_bind: indexing.max_per_stage_descriptor_update_after_bind_uniform_buffers,
            }),
            per_layout: Limit {
                plain: core.max_descriptor_set_uniform_buffers,
                after_bind: indexing.max_descriptor_set_update_after_bind_uniform_buffers,
            },
        },
        Class {
            name: "UniformBuffersDynamic",
            types: &[Type::UNIFORM_BUFFER_DYNAMIC],
            per_stage: None,
            per_layout: Limit {
                plain: core.max_descriptor_set_uniform_buffers_dynamic,
                after_bind: indexing.max_descriptor_set_update_after_bind_uniform_buffers_dynamic,
            },
        },
        Class {
            name: "StorageBuffers",
            types: &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
            per_stage: Some(Limit {
                plain: core.max_per_stage_descriptor_storage_buffers,
                after_bind: indexing.max_per_stage_descriptor_update_after_bind_storage_buffers,
            }),
            per_layout: Limit {
                plain: core.max_descriptor_set_storage_buffers,
                after_bind: indexing.max_descriptor_set_update_after_bind_storage_buffers,
            },
        },
        Class {
            name: "StorageBuffersDynamic",
            types: &[Type::STORAGE_BUFFER_DYNAMIC],
            per_stage: None,
            per_layout: Limit {
                plain: core.max_descriptor_set_storage_buffers_dynamic,
                after_bind: indexing.max_descriptor_set_update_after_bind_storage_buffers_dynamic,
            },
        },
        Class {
            name: "SampledImages",
            types: &[Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLED_IMAGE, Type::UNIFORM_TEXEL_BUFFER],
            per_stage: Some(Limit {
                plain: core.max_per_stage_descriptor_sampled_images,
                after_bind: indexing.max_per_stage_descriptor_update_after_bind_sampled_images,
            }),
            per_layout: Limit {
                plain: core.max_descriptor_set_sampled_images,
                after_bind: indexing.max_descriptor_set_update_after_bind_sampled_images,
            },
        },
        Class {
            name: "StorageImages",
            types: &[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER],
            per_stage: Some(Limit {
                plain: core.max_per_stage_descriptor_storage_images,
                after_bind: indexing.max_per_stage_descriptor_update_after_bind_storage_images,
            }),
            per_layout: Limit {
                plain: core.max_descriptor_set_storage_images,
                after_bind: indexing.max_descriptor_set_update_after_bind_storage_images,
            },
        },
        Class {
            name: "InputAttachments",
            types: &[Type::INPUT_ATTACHMENT],
            per_stage: Some(Limit {
                plain: core.max_per_stage_descriptor_input_attachments,
                after_bind: indexing.max_per_stage_descriptor_update_after_bind_input_attachments,
            }),
            per_layout: Limit {
                plain: core.max_descriptor_set_input_attachments,
                after_bind: indexing.max_descriptor_set_update_after_bind_input_attachments,
            },
        },
        Class {
            name: "InlineUniformBlocks",
            types: &[Type::INLINE_UNIFORM_BLOCK],
            per_stage: Some(Limit {
                plain: inline.max_per_stage_descriptor_inline_uniform_blocks,
                after_bind: inline.max_per_stage_descriptor_update_after_bind_inline_uniform_blocks,
            }),
            per_layout: Limit {
                plain: inline.max_descriptor_set_inline_uniform_blocks,
                after_bind: inline.max_descriptor_set_update_after_bind_inline_uniform_blocks,
            },
        },
        Class {
            name: "AccelerationStructures",
            types: &[Type::ACCELERATION_STRUCTURE_KHR],
            per_stage: Some(Limit {
                plain: rays.max_per_stage_descriptor_acceleration_structures,
                after_bind: rays.max_per_stage_descriptor_update_after_bind_acceleration_structures,
            }),
            per_layout: Limit {
                plain: rays.max_descriptor_set_acceleration_structures,
                after_bind: rays.max_descriptor_set_update_after_bind_acceleration_structures,
            },
        },
    ]
}
