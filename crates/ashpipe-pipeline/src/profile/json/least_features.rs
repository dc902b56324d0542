//! The features that follow from a version or an extension, from "Feature Requirements" in the
//! specification of Vulkan 1.4.360.

use crate::profile::Enable::{self, Extension, Feature, Version};
use crate::profile::tables::{STRUCTS, V1_0, V1_1, V1_2, V1_3, V1_4};
use crate::profile::{Enabled, Feature as F};

/// A device with all the causes has the features. A row comes after any that can turn a cause on.
/// Of extensions, only those with several features are here, and only if a pipeline can need one.
#[rustfmt::skip]
const IMPLIED: &[(&[Enable], &[F])] = &[
    (&[Version(V1_0)], &[F::ROBUST_BUFFER_ACCESS]),
    (&[Version(V1_1)], &[F::MULTIVIEW]),
    (&[Version(V1_2)], &[
        F::SUBGROUP_BROADCAST_DYNAMIC_ID, F::IMAGELESS_FRAMEBUFFER,
        F::UNIFORM_BUFFER_STANDARD_LAYOUT, F::SHADER_SUBGROUP_EXTENDED_TYPES,
        F::SEPARATE_DEPTH_STENCIL_LAYOUTS, F::HOST_QUERY_RESET, F::TIMELINE_SEMAPHORE,
    ]),
    (&[Version(V1_3)], &[
        F::SHADER_TERMINATE_INVOCATION, F::SHADER_DEMOTE_TO_HELPER_INVOCATION, F::PRIVATE_DATA,
        F::PIPELINE_CREATION_CACHE_CONTROL, F::SYNCHRONIZATION2,
        F::SHADER_ZERO_INITIALIZE_WORKGROUP_MEMORY, F::ROBUST_IMAGE_ACCESS,
        F::SUBGROUP_SIZE_CONTROL, F::COMPUTE_FULL_SUBGROUPS, F::DYNAMIC_RENDERING,
        F::SHADER_INTEGER_DOT_PRODUCT, F::MAINTENANCE4, F::VULKAN_MEMORY_MODEL,
        F::VULKAN_MEMORY_MODEL_DEVICE_SCOPE, F::INLINE_UNIFORM_BLOCK, F::BUFFER_DEVICE_ADDRESS,
    ]),
    (&[Version(V1_4)], &[
        F::FULL_DRAW_INDEX_UINT32, F::IMAGE_CUBE_ARRAY, F::INDEPENDENT_BLEND,
        F::SAMPLE_RATE_SHADING, F::DRAW_INDIRECT_FIRST_INSTANCE, F::DEPTH_CLAMP,
        F::DEPTH_BIAS_CLAMP, F::SAMPLER_ANISOTROPY, F::FRAGMENT_STORES_AND_ATOMICS,
        F::SHADER_STORAGE_IMAGE_EXTENDED_FORMATS, F::SHADER_UNIFORM_BUFFER_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_SAMPLED_IMAGE_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_STORAGE_BUFFER_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_STORAGE_IMAGE_ARRAY_DYNAMIC_INDEXING, F::SHADER_IMAGE_GATHER_EXTENDED,
        F::SHADER_INT16, F::LARGE_POINTS, F::SAMPLER_YCBCR_CONVERSION,
        F::STORAGE_BUFFER16_BIT_ACCESS, F::VARIABLE_POINTERS, F::VARIABLE_POINTERS_STORAGE_BUFFER,
        F::SAMPLER_MIRROR_CLAMP_TO_EDGE, F::SCALAR_BLOCK_LAYOUT,
        F::SHADER_UNIFORM_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_STORAGE_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING, F::SHADER_INT8,
        F::STORAGE_BUFFER8_BIT_ACCESS, F::GLOBAL_PRIORITY_QUERY, F::SHADER_SUBGROUP_ROTATE,
        F::SHADER_SUBGROUP_ROTATE_CLUSTERED, F::SHADER_FLOAT_CONTROLS2, F::SHADER_EXPECT_ASSUME,
        F::BRESENHAM_LINES, F::VERTEX_ATTRIBUTE_INSTANCE_RATE_DIVISOR, F::INDEX_TYPE_UINT8,
        F::MAINTENANCE5, F::DYNAMIC_RENDERING_LOCAL_READ, F::MAINTENANCE6, F::PIPELINE_ROBUSTNESS,
        F::PUSH_DESCRIPTOR,
    ]),
    (&[Extension(c"VK_KHR_16bit_storage")], &[F::STORAGE_BUFFER16_BIT_ACCESS]),
    (&[Extension(c"VK_KHR_8bit_storage")], &[F::STORAGE_BUFFER8_BIT_ACCESS]),
    (&[Extension(c"VK_KHR_acceleration_structure")], &[
        F::ACCELERATION_STRUCTURE, F::BUFFER_DEVICE_ADDRESS, F::DESCRIPTOR_INDEXING,
        F::DESCRIPTOR_BINDING_ACCELERATION_STRUCTURE_UPDATE_AFTER_BIND,
    ]),
    (&[Extension(c"VK_KHR_buffer_device_address")], &[F::BUFFER_DEVICE_ADDRESS]),
    (&[Extension(c"VK_KHR_compute_shader_derivatives")], &[F::COMPUTE_DERIVATIVE_GROUP_LINEAR]),
    (&[Extension(c"VK_KHR_cooperative_matrix")], &[F::COOPERATIVE_MATRIX]),
    (&[Extension(c"VK_KHR_fragment_shader_barycentric")], &[F::FRAGMENT_SHADER_BARYCENTRIC]),
    (&[Extension(c"VK_KHR_fragment_shading_rate")], &[F::PIPELINE_FRAGMENT_SHADING_RATE]),
    (&[Extension(c"VK_KHR_multiview")], &[F::MULTIVIEW]),
    (&[Extension(c"VK_KHR_ray_tracing_maintenance1")], &[F::RAY_TRACING_MAINTENANCE1]),
    (&[Extension(c"VK_KHR_ray_tracing_pipeline")], &[
        F::RAY_TRACING_PIPELINE, F::RAY_TRACING_PIPELINE_TRACE_RAYS_INDIRECT,
    ]),
    (&[Extension(c"VK_KHR_shader_atomic_int64")], &[F::SHADER_BUFFER_INT64_ATOMICS]),
    (&[Extension(c"VK_KHR_shader_clock")], &[F::SHADER_SUBGROUP_CLOCK]),
    (&[Extension(c"VK_KHR_shader_subgroup_rotate")], &[F::SHADER_SUBGROUP_ROTATE]),
    (&[Extension(c"VK_KHR_variable_pointers")], &[F::VARIABLE_POINTERS_STORAGE_BUFFER]),
    (&[Extension(c"VK_KHR_vulkan_memory_model")], &[F::VULKAN_MEMORY_MODEL]),
    (&[Extension(c"VK_KHR_workgroup_memory_explicit_layout")], &[
        F::WORKGROUP_MEMORY_EXPLICIT_LAYOUT,
    ]),
    (&[Extension(c"VK_EXT_extended_dynamic_state2")], &[F::EXTENDED_DYNAMIC_STATE2]),
    (&[Extension(c"VK_EXT_fragment_density_map")], &[F::FRAGMENT_DENSITY_MAP]),
    (&[Extension(c"VK_EXT_inline_uniform_block")], &[F::INLINE_UNIFORM_BLOCK]),
    (&[Extension(c"VK_EXT_mesh_shader")], &[F::TASK_SHADER, F::MESH_SHADER]),
    (&[Extension(c"VK_EXT_primitive_topology_list_restart")], &[
        F::PRIMITIVE_TOPOLOGY_LIST_RESTART,
    ]),
    (&[Extension(c"VK_EXT_shader_image_atomic_int64")], &[
        F::SHADER_INT64, F::SHADER_IMAGE_INT64_ATOMICS,
    ]),
    (&[Extension(c"VK_EXT_shader_tile_image")], &[F::SHADER_TILE_IMAGE_COLOR_READ_ACCESS]),
    (&[Extension(c"VK_EXT_subgroup_size_control")], &[
        F::SUBGROUP_SIZE_CONTROL, F::COMPUTE_FULL_SUBGROUPS,
    ]),
    (&[Extension(c"VK_EXT_transform_feedback")], &[F::TRANSFORM_FEEDBACK]),
    (&[Extension(c"VK_EXT_descriptor_indexing")], &[F::DESCRIPTOR_INDEXING]),
    (&[Feature(F::UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS)], &[F::STORAGE_BUFFER16_BIT_ACCESS]),
    (&[Feature(F::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS)], &[F::STORAGE_BUFFER8_BIT_ACCESS]),
    (&[Feature(F::SHADER_BUFFER_INT64_ATOMICS)], &[F::SHADER_INT64]),
    (&[Feature(F::SHADER_SHARED_INT64_ATOMICS)], &[F::SHADER_INT64]),
    (&[Feature(F::DESCRIPTOR_INDEXING)], &[
        F::SHADER_SAMPLED_IMAGE_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_STORAGE_BUFFER_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_UNIFORM_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_STORAGE_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING,
        F::SHADER_SAMPLED_IMAGE_ARRAY_NON_UNIFORM_INDEXING,
        F::SHADER_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        F::SHADER_UNIFORM_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        F::DESCRIPTOR_BINDING_SAMPLED_IMAGE_UPDATE_AFTER_BIND,
        F::DESCRIPTOR_BINDING_STORAGE_IMAGE_UPDATE_AFTER_BIND,
        F::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND,
        F::DESCRIPTOR_BINDING_UNIFORM_TEXEL_BUFFER_UPDATE_AFTER_BIND,
        F::DESCRIPTOR_BINDING_STORAGE_TEXEL_BUFFER_UPDATE_AFTER_BIND,
        F::DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING, F::DESCRIPTOR_BINDING_PARTIALLY_BOUND,
        F::RUNTIME_DESCRIPTOR_ARRAY,
    ]),
    (&[Version(V1_1), Extension(c"VK_KHR_shader_draw_parameters")], &[F::SHADER_DRAW_PARAMETERS]),
    (&[Version(V1_2), Extension(c"VK_EXT_shader_viewport_index_layer")], &[
        F::SHADER_OUTPUT_LAYER, F::SHADER_OUTPUT_VIEWPORT_INDEX,
    ]),
    (&[Version(V1_2), Extension(c"VK_KHR_sampler_mirror_clamp_to_edge")], &[
        F::SAMPLER_MIRROR_CLAMP_TO_EDGE,
    ]),
    (&[Version(V1_2), Extension(c"VK_EXT_sampler_filter_minmax")], &[F::SAMPLER_FILTER_MINMAX]),
    (&[Feature(F::INLINE_UNIFORM_BLOCK), Feature(F::DESCRIPTOR_INDEXING)], &[
        F::DESCRIPTOR_BINDING_INLINE_UNIFORM_BLOCK_UPDATE_AFTER_BIND,
    ]),
    (&[Extension(c"VK_KHR_ray_tracing_pipeline"), Extension(c"VK_KHR_ray_query")], &[
        F::RAY_TRAVERSAL_PRIMITIVE_CULLING,
    ]),
];

/// An extension with a single feature must have it, apart from these. The last is optional only in
/// NVIDIA's extension.
const OPTIONAL_ALONE: [F; 3] = [
    F::ADVANCED_BLEND_COHERENT_OPERATIONS,
    F::DECODE_MODE_SHARED_EXPONENT,
    F::FRAGMENT_SHADER_BARYCENTRIC,
];

/// Turns on the features that follow from what is on, unless they are denied.
pub(super) fn add_implied(enabled: &mut Enabled, is_denied: impl Fn(F) -> bool) {
    for row in STRUCTS {
        if let [only] = *row.features
            && row.extensions.iter().any(|name| enabled.has_extension(name))
            && !OPTIONAL_ALONE.contains(&only)
            && !is_denied(only)
        {
            enabled.features.insert(only);
        }
    }
    for &(causes, features) in IMPLIED {
        if causes.iter().all(|&cause| enabled.allows(cause)) {
            for &feature in features {
                if !is_denied(feature) {
                    enabled.features.insert(feature);
                }
            }
        }
    }
}
