//! The properties that planning reads, each with the least that a device may have, from "Required
//! Limits" in the specification of Vulkan 1.4.360.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::LazyLock;

use ash::vk::{self, SampleCountFlags, ShaderStageFlags, SubgroupFeatureFlags};
use ash::{ext, khr};
use ashpipe_layout::Properties;
use foldhash::HashMap;

use super::figure::Figure;
use crate::profile::tables::{V1_1, V1_3, V1_4};
use crate::profile::{Enabled, Feature as F};

pub(super) struct Field {
    /// ash's name.
    pub(super) name: &'static str,
    pub(super) least: Figure,
    when: When,
    set: fn(&mut Properties, Figure),
}

/// Where a guarantee holds.
#[derive(Clone, Copy)]
enum When {
    Always,
    /// Always, once for each stage that the device has.
    EachStage,
    /// Vulkan guarantees nothing, and the row is there only so that the field is read.
    Never,
    Version(u32),
    Extension(&'static CStr),
    Feature(F),
}

/// Makes a [`Field`] of each line. A later one for the same field replaces an earlier one.
macro_rules! fields {
    ($($when:expr => $($owner:ident).+ { $($name:ident: $kind:ident($least:expr),)* })*) => {
        &[$(fields!(@group $when, ($($owner).+), $($name, $kind, $least;)*),)*]
    };
    (@group $when:expr, $owner:tt, $($name:ident, $kind:ident, $least:expr;)*) => {
        &[$(fields!(@field $when, $owner, $name, $kind, $least),)*]
    };
    (@field $when:expr, ($($owner:ident).+), $name:ident, $kind:ident, $least:expr) => {
        Field {
            name: stringify!($name),
            least: Figure::$kind($least),
            when: $when,
            set: |properties, figure| {
                if let Figure::$kind(value) = figure {
                    properties.$($owner).+.$name = value;
                }
            },
        }
    };
}

const ONE_OR_FOUR: SampleCountFlags = SampleCountFlags::from_raw(1 | 4);
const BASIC_AND_CLUSTERED: SubgroupFeatureFlags = SubgroupFeatureFlags::from_raw(
    SubgroupFeatureFlags::BASIC.as_raw() | SubgroupFeatureFlags::CLUSTERED.as_raw(),
);

const FIELDS: &[&[Field]] = fields! {
    When::Always => core.limits {
        max_push_constants_size: Most(128),
        max_bound_descriptor_sets: Most(4),
        max_per_stage_descriptor_samplers: Most(16),
        max_per_stage_descriptor_uniform_buffers: Most(12),
        max_per_stage_descriptor_storage_buffers: Most(4),
        max_per_stage_descriptor_sampled_images: Most(16),
        max_per_stage_descriptor_storage_images: Most(4),
        max_per_stage_descriptor_input_attachments: Most(4),
        max_per_stage_resources: Most(128),
        max_descriptor_set_uniform_buffers_dynamic: Most(8),
        max_descriptor_set_storage_buffers_dynamic: Most(4),
        max_descriptor_set_input_attachments: Most(4),
        max_vertex_input_attributes: Most(16),
        max_vertex_input_bindings: Most(16),
        max_vertex_input_attribute_offset: Most(2047),
        max_vertex_input_binding_stride: Most(2048),
        max_vertex_output_components: Most(64),
        max_fragment_input_components: Most(64),
        max_fragment_output_attachments: Most(4),
        max_fragment_combined_output_resources: Most(4),
        max_compute_shared_memory_size: Most(16_384),
        max_compute_work_group_invocations: Most(128),
        max_compute_work_group_size: Sides([128, 128, 64]),
        max_sampler_lod_bias: Ratio(2.0),
        max_sampler_anisotropy: Ratio(1.0),
        max_viewports: Most(1),
        max_color_attachments: Most(4),
        max_sample_mask_words: Most(1),
        framebuffer_color_sample_counts: Samples(ONE_OR_FOUR),
        framebuffer_depth_sample_counts: Samples(ONE_OR_FOUR),
        framebuffer_stencil_sample_counts: Samples(ONE_OR_FOUR),
        framebuffer_no_attachments_sample_counts: Samples(ONE_OR_FOUR),
    }
    When::EachStage => core.limits {
        max_descriptor_set_samplers: Most(16),
        max_descriptor_set_uniform_buffers: Most(12),
        max_descriptor_set_storage_buffers: Most(4),
        max_descriptor_set_sampled_images: Most(16),
        max_descriptor_set_storage_images: Most(4),
    }
    When::Version(V1_4) => core.limits {
        max_push_constants_size: Most(256),
        max_bound_descriptor_sets: Most(7),
        max_per_stage_descriptor_uniform_buffers: Most(15),
        max_per_stage_resources: Most(200),
        max_descriptor_set_uniform_buffers: Most(90),
        max_descriptor_set_storage_buffers: Most(96),
        max_descriptor_set_storage_images: Most(144),
        max_compute_work_group_invocations: Most(256),
        max_compute_work_group_size: Sides([256, 256, 64]),
        max_fragment_combined_output_resources: Most(16),
        max_sampler_lod_bias: Ratio(14.0),
        max_color_attachments: Most(8),
    }
    When::Feature(F::TESSELLATION_SHADER) => core.limits {
        max_tessellation_patch_size: Most(32),
        max_tessellation_control_per_vertex_input_components: Most(64),
        max_tessellation_control_per_vertex_output_components: Most(64),
        max_tessellation_control_per_patch_output_components: Most(120),
        max_tessellation_control_total_output_components: Most(2048),
        max_tessellation_evaluation_input_components: Most(64),
        max_tessellation_evaluation_output_components: Most(64),
    }
    When::Feature(F::GEOMETRY_SHADER) => core.limits {
        max_geometry_shader_invocations: Most(32),
        max_geometry_input_components: Most(64),
        max_geometry_output_components: Most(64),
        max_geometry_output_vertices: Most(256),
        max_geometry_total_output_components: Most(1024),
    }
    When::Feature(F::DUAL_SRC_BLEND) => core.limits {
        max_fragment_dual_src_attachments: Most(1),
    }
    When::Feature(F::SAMPLER_ANISOTROPY) => core.limits {
        max_sampler_anisotropy: Ratio(16.0),
    }
    When::Feature(F::MULTI_VIEWPORT) => core.limits {
        max_viewports: Most(16),
    }
    When::Feature(F::SHADER_CLIP_DISTANCE) => core.limits {
        max_clip_distances: Most(8),
        max_combined_clip_and_cull_distances: Most(8),
    }
    When::Feature(F::SHADER_CULL_DISTANCE) => core.limits {
        max_cull_distances: Most(8),
        max_combined_clip_and_cull_distances: Most(8),
    }
    When::Extension(khr::portability_subset::NAME) => core.limits {
        max_vertex_input_bindings: Most(8),
    }
    When::Never => portability_subset {
        min_vertex_input_binding_stride_alignment: Least(0),
    }
    When::Never => core {
        driver_version: Most(0),
    }
    When::Version(V1_1) => subgroup {
        subgroup_size: Most(1),
        supported_stages: Stages(ShaderStageFlags::COMPUTE),
        supported_operations: Operations(SubgroupFeatureFlags::BASIC),
        quad_operations_in_all_stages: Flag(vk::FALSE),
    }
    When::Version(V1_4) => subgroup {
        supported_operations: Operations(BASIC_AND_CLUSTERED),
    }
    When::Never => subgroup_size_control {
        min_subgroup_size: Least(0),
        max_subgroup_size: Most(0),
        max_compute_workgroup_subgroups: Most(0),
        required_subgroup_size_stages: Stages(ShaderStageFlags::empty()),
    }
    When::Version(V1_1) => maintenance3 {
        max_per_set_descriptors: Most(1024),
    }
    When::Version(V1_3) => vulkan_1_3 {
        max_inline_uniform_total_size: Most(256),
    }
    When::Feature(F::MULTIVIEW) => multiview {
        max_multiview_view_count: Most(6),
    }
    When::Extension(khr::push_descriptor::NAME) => push_descriptor {
        max_push_descriptors: Most(32),
    }
    When::Version(V1_4) => push_descriptor {
        max_push_descriptors: Most(32),
    }
    When::Feature(F::DESCRIPTOR_INDEXING) => descriptor_indexing {
        max_per_stage_descriptor_update_after_bind_samplers: Most(500_000),
        max_per_stage_descriptor_update_after_bind_uniform_buffers: Most(12),
        max_per_stage_descriptor_update_after_bind_storage_buffers: Most(500_000),
        max_per_stage_descriptor_update_after_bind_sampled_images: Most(500_000),
        max_per_stage_descriptor_update_after_bind_storage_images: Most(500_000),
        max_per_stage_descriptor_update_after_bind_input_attachments: Most(4),
        max_per_stage_update_after_bind_resources: Most(500_000),
        max_descriptor_set_update_after_bind_samplers: Most(500_000),
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: Most(8),
        max_descriptor_set_update_after_bind_storage_buffers: Most(500_000),
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: Most(4),
        max_descriptor_set_update_after_bind_sampled_images: Most(500_000),
        max_descriptor_set_update_after_bind_storage_images: Most(500_000),
        max_descriptor_set_update_after_bind_input_attachments: Most(4),
    }
    // The least is that of the plain limit, which `fill` gives it.
    When::Never => descriptor_indexing {
        max_descriptor_set_update_after_bind_uniform_buffers: Most(0),
    }
    When::Feature(F::INLINE_UNIFORM_BLOCK) => inline_uniform_block {
        max_inline_uniform_block_size: Most(256),
        max_per_stage_descriptor_inline_uniform_blocks: Most(4),
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: Most(4),
        max_descriptor_set_inline_uniform_blocks: Most(4),
        max_descriptor_set_update_after_bind_inline_uniform_blocks: Most(4),
    }
    When::Extension(khr::acceleration_structure::NAME) => acceleration_structure {
        max_per_stage_descriptor_acceleration_structures: Most(16),
        max_per_stage_descriptor_update_after_bind_acceleration_structures: Most(500_000),
        max_descriptor_set_acceleration_structures: Most(16),
        max_descriptor_set_update_after_bind_acceleration_structures: Most(500_000),
    }
    When::Extension(khr::ray_tracing_pipeline::NAME) => ray_tracing_pipeline {
        max_ray_recursion_depth: Most(1),
    }
    When::Extension(ext::mesh_shader::NAME) => mesh_shader {
        max_task_work_group_invocations: Most(128),
        max_task_work_group_size: Sides([128, 128, 128]),
        max_task_payload_size: Most(16_384),
        max_task_shared_memory_size: Most(32_768),
        max_mesh_work_group_invocations: Most(128),
        max_mesh_work_group_size: Sides([128, 128, 128]),
        max_mesh_shared_memory_size: Most(28_672),
        max_mesh_output_components: Most(128),
        max_mesh_output_vertices: Most(256),
        max_mesh_output_primitives: Most(256),
        max_task_payload_and_shared_memory_size: Most(32_768),
        max_mesh_payload_and_shared_memory_size: Most(28_672),
        max_mesh_output_memory_size: Most(32_768),
        max_mesh_payload_and_output_memory_size: Most(48_128),
        max_mesh_multiview_view_count: Most(1),
        mesh_output_per_vertex_granularity: Least(32),
        mesh_output_per_primitive_granularity: Least(32),
    }
    When::Version(V1_4) => float_controls {
        shader_signed_zero_inf_nan_preserve_float16: Flag(vk::TRUE),
        shader_signed_zero_inf_nan_preserve_float32: Flag(vk::TRUE),
    }
    When::Never => float_controls {
        shader_signed_zero_inf_nan_preserve_float64: Flag(vk::FALSE),
        shader_denorm_preserve_float16: Flag(vk::FALSE),
        shader_denorm_preserve_float32: Flag(vk::FALSE),
        shader_denorm_preserve_float64: Flag(vk::FALSE),
        shader_denorm_flush_to_zero_float16: Flag(vk::FALSE),
        shader_denorm_flush_to_zero_float32: Flag(vk::FALSE),
        shader_denorm_flush_to_zero_float64: Flag(vk::FALSE),
        shader_rounding_mode_rte_float16: Flag(vk::FALSE),
        shader_rounding_mode_rte_float32: Flag(vk::FALSE),
        shader_rounding_mode_rte_float64: Flag(vk::FALSE),
        shader_rounding_mode_rtz_float16: Flag(vk::FALSE),
        shader_rounding_mode_rtz_float32: Flag(vk::FALSE),
        shader_rounding_mode_rtz_float64: Flag(vk::FALSE),
    }
};

fn all_fields() -> impl Iterator<Item = &'static Field> {
    FIELDS.iter().copied().flatten()
}

pub(super) fn names() -> BTreeSet<&'static str> {
    all_fields().map(|field| field.name).collect()
}

/// The field that Vulkan calls `member`.
pub(super) fn field_named(member: &str) -> Option<&'static Field> {
    // Without case and underscores, ash's names are Vulkan's.
    static BY_NAME: LazyLock<HashMap<String, &Field>> =
        LazyLock::new(|| all_fields().map(|field| (field.name.replace('_', ""), field)).collect());
    let member = member.to_ascii_lowercase();
    if let Some(field) = BY_NAME.get(&member) {
        return Some(field);
    }
    // The struct of Vulkan 1.1 has `subgroupSupportedStages` for `supportedStages`, and so on.
    BY_NAME.get(member.strip_prefix("subgroup")?).copied()
}

/// What every device with `enabled` has, by the name of ash's field.
pub(super) fn guaranteed(enabled: &Enabled) -> BTreeMap<&'static str, Figure> {
    let mut figures = BTreeMap::new();
    for field in all_fields() {
        let holds = match field.when {
            When::Always | When::EachStage => true,
            When::Never => false,
            When::Version(version) => enabled.api_version() >= version,
            When::Extension(name) => enabled.has_extension(name),
            When::Feature(feature) => enabled.has(feature),
        };
        if let (When::EachStage, Figure::Most(each)) = (field.when, field.least) {
            figures.insert(field.name, Figure::Most(each * stage_count(enabled)));
        } else if holds {
            figures.insert(field.name, field.least);
        }
    }
    figures
}

fn stage_count(enabled: &Enabled) -> u32 {
    // Vertex, fragment and compute.
    let mut count = 3;
    if enabled.has(F::TESSELLATION_SHADER) {
        count += 2;
    }
    if enabled.has(F::GEOMETRY_SHADER) {
        count += 1;
    }
    count
}

pub(super) fn fill(
    properties: &mut Properties,
    figures: &BTreeMap<&'static str, Figure>,
    enabled: &Enabled,
) {
    let updates_after_bind =
        enabled.features().any(|feature| feature.name().ends_with("UpdateAfterBind"));
    for field in all_fields() {
        let mut figure = figures.get(field.name);
        // A device that can update descriptors after bind allows at least as many as otherwise.
        if figure.is_none() && updates_after_bind {
            figure = figures.get(field.name.replace("update_after_bind_", "").as_str());
        }
        if let Some(&figure) = figure {
            (field.set)(properties, figure);
        }
    }
}
