//! What to turn on when the shaders are not known yet.

use std::ffi::CStr;

use ash::{amdx, ext, huawei, khr, nv};

use super::feature_chain::FeatureStruct;
use super::tables::{self, CAPABILITIES, NEVER, SPIRV_EXTENSIONS, STRUCTS, V1_3};
use super::{Enable, Enabled, Feature};

/// What layouts and pipelines can use, beyond core features and what the SPIR-V tables name.
const EXTENSIONS: &[&CStr] = &[
    ext::blend_operation_advanced::NAME,
    ext::color_write_enable::NAME,
    ext::conservative_rasterization::NAME,
    ext::depth_clip_control::NAME,
    ext::depth_clip_enable::NAME,
    ext::descriptor_buffer::NAME,
    ext::dynamic_rendering_unused_attachments::NAME,
    ext::extended_dynamic_state::NAME,
    ext::extended_dynamic_state2::NAME,
    ext::extended_dynamic_state3::NAME,
    ext::graphics_pipeline_library::NAME,
    ext::line_rasterization::NAME,
    ext::mutable_descriptor_type::NAME,
    ext::pipeline_creation_feedback::NAME,
    ext::pipeline_robustness::NAME,
    ext::primitive_topology_list_restart::NAME,
    ext::provoking_vertex::NAME,
    ext::sample_locations::NAME,
    ext::shader_object::NAME,
    ext::vertex_attribute_divisor::NAME,
    ext::vertex_input_dynamic_state::NAME,
    khr::acceleration_structure::NAME,
    khr::driver_properties::NAME,
    khr::dynamic_rendering_local_read::NAME,
    khr::fragment_shading_rate::NAME,
    khr::line_rasterization::NAME,
    khr::maintenance5::NAME,
    khr::pipeline_executable_properties::NAME,
    khr::pipeline_library::NAME,
    khr::push_descriptor::NAME,
    khr::shader_subgroup_uniform_control_flow::NAME,
    khr::spirv_1_4::NAME,
    khr::vertex_attribute_divisor::NAME,
    // These allow more in shaders, with no capability to tell of it.
    c"VK_EXT_shader_uniform_buffer_unsized_array",
    c"VK_KHR_maintenance8",
    c"VK_KHR_maintenance9",
];

/// In the SPIR-V tables, but provisional, or rivals of a KHR extension, or for other pipeline kinds.
const UNWANTED_EXTENSIONS: &[&CStr] = &[
    c"VK_ARM_data_graph",
    c"VK_QCOM_tile_shading",
    amdx::shader_enqueue::NAME,
    ext::buffer_device_address::NAME,
    ext::fragment_density_map::NAME,
    huawei::cluster_culling_shader::NAME,
    huawei::subpass_shading::NAME,
    nv::ray_tracing::NAME,
    nv::shading_rate_image::NAME,
];

/// These can cost time or memory, and no shader or pipeline needs them.
const UNWANTED_FEATURES: &[Feature] = &[
    Feature::ACCELERATION_STRUCTURE_HOST_COMMANDS,
    Feature::BUFFER_DEVICE_ADDRESS_MULTI_DEVICE,
    Feature::HOST_IMAGE_COPY,
    Feature::MICROMAP_HOST_COMMANDS,
    Feature::PIPELINE_PROTECTED_ACCESS,
    Feature::PROTECTED_MEMORY,
    Feature::ROBUST_IMAGE_ACCESS,
];

impl Enabled {
    /// Returns what to enable when the shaders are not known yet, given that `self` is what a
    /// device [supports](Self::supported_by).
    ///
    /// That is all that shaders, layouts and pipelines can use, with `robustBufferAccess`, in a
    /// combination that `vkCreateDevice` allows.
    ///
    /// It leaves out capture and replay, protected memory, the rivals of KHR extensions, whatever
    /// depends on an instance extension, and whatever is newer than the validation layer. Where a
    /// device cannot have both robust buffer access and update-after-bind buffer descriptors, it
    /// picks robust access.
    pub fn recommended(&self) -> Self {
        let mut recommended = Self::new(self.api_version);
        recommended.add_recommended(self);
        recommended
    }

    /// Adds what is [recommended](Self::recommended) for `supported`, except where it conflicts
    /// with what is on already.
    ///
    /// Call it after [`satisfy`](Self::satisfy), so that nothing optional stands in the way of what
    /// is required.
    pub fn add_recommended(&mut self, supported: &Self) {
        self.complete_for(supported);
        // Seen as no newer than we are, the device cannot raise our version.
        let mut supported = supported.clone();
        supported.cap_version(self.api_version);
        supported.drop_what_the_layer_lacks();
        // The memory model alone would make every plain atomic invalid (06265).
        if !supported.has(Feature::VULKAN_MEMORY_MODEL_DEVICE_SCOPE) {
            supported.remove(Feature::VULKAN_MEMORY_MODEL);
        }
        for candidate in candidates() {
            self.turn_on_if_wanted(candidate, &supported);
        }
        // Most extensions do nothing until their features are on too.
        for row in FeatureStruct::available_to(self) {
            for &feature in row.features {
                self.turn_on_if_wanted(feature.into(), &supported);
            }
        }
    }

    fn turn_on_if_wanted(&mut self, enable: Enable, supported: &Self) {
        if is_wanted(enable, self.api_version) {
            self.try_turn_on(enable, Some(supported));
        }
    }
}

/// All that might be recommended. Of two that conflict, the earlier wins.
fn candidates() -> Vec<Enable> {
    let mut candidates = vec![Enable::Feature(Feature::ROBUST_BUFFER_ACCESS)];
    for row in STRUCTS {
        if row.core != NEVER {
            candidates.extend(row.features.iter().copied().map(Enable::Feature));
        }
    }
    candidates.extend(EXTENSIONS.iter().copied().map(Enable::Extension));
    for (_, _, any_of) in CAPABILITIES {
        candidates.extend_from_slice(any_of);
    }
    for (_, any_of) in SPIRV_EXTENSIONS {
        candidates.extend_from_slice(any_of);
    }
    candidates
}

fn is_wanted(enable: Enable, version: u32) -> bool {
    match enable {
        // Promotion left part of some extensions behind: a feature struct, or a capability. Those
        // that Vulkan 1.4 took in are all kept, as ash can load their functions by no other name.
        Enable::Extension(name) if tables::is_core(name, version.min(V1_3)) => {
            name == ext::shader_viewport_index_layer::NAME
                || STRUCTS.iter().any(|row| row.core == NEVER && row.extensions.contains(&name))
        }
        Enable::Extension(name) => !UNWANTED_EXTENSIONS.contains(&name),
        Enable::Feature(feature) => {
            let mut extensions = FeatureStruct::holding(feature).flat_map(|row| row.extensions);
            !UNWANTED_FEATURES.contains(&feature)
                && !feature.name().contains("CaptureReplay")
                && !extensions.any(|name| UNWANTED_EXTENSIONS.contains(name))
        }
        Enable::Version(_) | Enable::Property(_) => false,
    }
}
