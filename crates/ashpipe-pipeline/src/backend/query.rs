//! Asking a physical device what it offers.

use ash::{ext, khr, vk};
use ashpipe_layout::{Properties, VulkanError};
use foldhash::HashMap;

use super::cooperative::Asker;
use crate::profile::{
    Abilities, Answers, Enabled, FORMAT_GROUPS, Feature, FormatFeatures, Profile, Reported, V1_4,
    is_known_to_layer,
};

impl Enabled {
    /// Queries all the extensions and features that a physical device supports.
    ///
    /// That is more than can be enabled at once: see [`recommended`](Self::recommended). The
    /// version is the lowest of the instance's, the device's and 1.4.
    ///
    /// # Errors
    ///
    /// Returns the error of `vkEnumerateDeviceExtensionProperties`, if that fails.
    ///
    /// # Safety
    ///
    /// `physical_device` belongs to `instance`, which was created with `instance_api_version`.
    #[doc(alias = "vkGetPhysicalDeviceFeatures2")]
    #[doc(alias = "vkEnumerateDeviceExtensionProperties")]
    pub unsafe fn supported_by(
        instance: &ash::Instance,
        instance_api_version: u32,
        physical_device: vk::PhysicalDevice,
    ) -> Result<Self, vk::Result> {
        // SAFETY: the caller promises the handles.
        let properties = unsafe { instance.get_physical_device_properties(physical_device) };
        // SAFETY: as above.
        let core = unsafe { instance.get_physical_device_features(physical_device) };
        // SAFETY: as above.
        let extensions =
            unsafe { instance.enumerate_device_extension_properties(physical_device) }?;

        let version = instance_api_version.min(properties.api_version).min(V1_4);
        let mut supported = Self::new(version);
        // SAFETY: as above.
        supported.layer_patch = unsafe { layer_patch(instance, physical_device) };
        for extension in &extensions {
            if let Ok(name) = extension.extension_name_as_c_str() {
                supported = supported.extension(name);
            }
        }
        supported.add_core_features(&core);
        if supported.api_version() < vk::API_VERSION_1_1 {
            return Ok(supported);
        }

        supported.add_queried_features(|head| {
            // SAFETY: the call is core in this version, and the chain holds only structs that the
            // device knows.
            unsafe { instance.get_physical_device_features2(physical_device, head) }
        });
        if supported.has_extension_or_core(ext::descriptor_indexing::NAME) {
            let mut indexing = vk::PhysicalDeviceDescriptorIndexingProperties::default();
            let mut head = vk::PhysicalDeviceProperties2::default().push_next(&mut indexing);
            // SAFETY: the call is core in this version, and the device knows the struct.
            unsafe { instance.get_physical_device_properties2(physical_device, &mut head) };
            supported.lacks_robust_update_after_bind =
                indexing.robust_buffer_access_update_after_bind == vk::FALSE;
        }
        Ok(supported)
    }
}

/// The patch of Vulkan that the validation layer is of, if the instance has the layer on.
///
/// # Safety
///
/// `physical_device` belongs to `instance`.
unsafe fn layer_patch(
    instance: &ash::Instance,
    physical_device: vk::PhysicalDevice,
) -> Option<u32> {
    // SAFETY: the caller's promise.
    let layers = unsafe { instance.enumerate_device_layer_properties(physical_device) }.ok()?;
    for layer in layers {
        if layer.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation") {
            return Some(vk::api_version_patch(layer.spec_version));
        }
    }
    None
}

impl Abilities {
    /// Queries the properties of a physical device that go with `enabled`.
    ///
    /// The result holds `enabled` [completed](Enabled::completed), with its version capped at the
    /// device's.
    ///
    /// # Safety
    ///
    /// `physical_device` belongs to `instance` and supports the extensions of `enabled`, whose
    /// version is no higher than the instance's.
    #[doc(alias = "vkGetPhysicalDeviceProperties2")]
    pub unsafe fn query(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        mut enabled: Enabled,
    ) -> Self {
        let mut properties = Properties::default();
        // SAFETY: the caller promises the handles.
        properties.core = unsafe { instance.get_physical_device_properties(physical_device) };
        enabled.cap_version(properties.core.api_version);
        let enabled = enabled.completed();
        let mut reported = Reported::of_core(&properties.core.limits);
        if enabled.api_version() >= vk::API_VERSION_1_1 {
            // SAFETY: the caller's promise, and the version was just checked.
            unsafe { query_extended(instance, physical_device, &enabled, &mut properties) };
            reported.add_queried(&enabled, |head| {
                // SAFETY: as above, and the chain holds only structs that the device knows.
                unsafe { instance.get_physical_device_properties2(physical_device, head) }
            });
        }
        let name = properties.core.device_name_as_c_str().unwrap_or_default();
        Self::new(name.to_string_lossy().into_owned(), enabled, properties, reported)
    }
}

/// # Safety
///
/// As for [`Abilities::query`], and the version is at least 1.1.
unsafe fn query_extended(
    instance: &ash::Instance,
    physical_device: vk::PhysicalDevice,
    enabled: &Enabled,
    properties: &mut Properties,
) {
    /// Fills the struct of each extension that is enabled or core.
    macro_rules! query {
        ($($field:ident: $extension:expr,)*) => {
            let mut head = vk::PhysicalDeviceProperties2::default();
            head = head.push_next(&mut properties.subgroup);
            if enabled.api_version() >= vk::API_VERSION_1_3 {
                head = head.push_next(&mut properties.vulkan_1_3);
            }
            $(if enabled.has_extension_or_core($extension) {
                head = head.push_next(&mut properties.$field);
            })*
            // SAFETY: the call is core in 1.1, and the device knows every chained struct.
            unsafe { instance.get_physical_device_properties2(physical_device, &mut head) };
            // The structs are about to move, which would leave their links dangling.
            properties.subgroup.p_next = std::ptr::null_mut();
            properties.vulkan_1_3.p_next = std::ptr::null_mut();
            $(properties.$field.p_next = std::ptr::null_mut();)*
        };
    }
    query! {
        acceleration_structure: khr::acceleration_structure::NAME,
        descriptor_buffer: ext::descriptor_buffer::NAME,
        descriptor_indexing: ext::descriptor_indexing::NAME,
        driver: khr::driver_properties::NAME,
        float_controls: khr::shader_float_controls::NAME,
        graphics_pipeline_library: ext::graphics_pipeline_library::NAME,
        inline_uniform_block: ext::inline_uniform_block::NAME,
        maintenance3: khr::maintenance3::NAME,
        mesh_shader: ext::mesh_shader::NAME,
        multiview: khr::multiview::NAME,
        portability_subset: khr::portability_subset::NAME,
        push_descriptor: khr::push_descriptor::NAME,
        ray_tracing_pipeline: khr::ray_tracing_pipeline::NAME,
        subgroup_size_control: ext::subgroup_size_control::NAME,
    }
}

impl Profile {
    /// Asks for everything at once, so that planning never has to.
    ///
    /// # Safety
    ///
    /// As for [`Abilities::query`], and `instance` was created from any `entry`.
    pub(crate) unsafe fn query(
        entry: Option<&ash::Entry>,
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        enabled: Enabled,
    ) -> Result<Self, VulkanError> {
        // SAFETY: the caller's promise.
        let abilities = unsafe { Abilities::query(instance, physical_device, enabled) };
        // SAFETY: as above.
        let extensions = unsafe { instance.enumerate_device_extension_properties(physical_device) }
            .map_err(VulkanError::of("vkEnumerateDeviceExtensionProperties"))?;
        // SAFETY: as above.
        let layer_patch = unsafe { layer_patch(instance, physical_device) };
        let mut offered = Vec::new();
        for extension in &extensions {
            if let Ok(name) = extension.extension_name_as_c_str()
                && (is_known_to_layer(name, layer_patch) || abilities.enabled().has_extension(name))
            {
                offered.push(name);
            }
        }
        let version = abilities.enabled().api_version();
        let has_wide_flags = version >= vk::API_VERSION_1_3;

        let mut answers = Answers { layer_patch, ..Answers::default() };
        // SAFETY: as above.
        let families =
            unsafe { instance.get_physical_device_queue_family_properties(physical_device) };
        for family in families {
            *answers.queues.get_or_insert_default() |= family.queue_flags;
        }
        if abilities.has(Feature::PIPELINE_ROBUSTNESS) {
            // SAFETY: as above.
            let supported = unsafe { Enabled::supported_by(instance, version, physical_device) }
                .map_err(VulkanError::of("vkEnumerateDeviceExtensionProperties"))?;
            let all = [
                Feature::ROBUST_BUFFER_ACCESS2,
                Feature::ROBUST_IMAGE_ACCESS,
                Feature::ROBUST_IMAGE_ACCESS2,
            ];
            answers.robustness.extend(all.into_iter().filter(|&feature| supported.has(feature)));
        }
        if let Some(entry) = entry {
            let asker = Asker { entry, instance, physical_device };
            // SAFETY: as above.
            answers.cooperative = Some(unsafe { asker.cooperative(abilities.enabled()) }?);
        }

        let mut formats = HashMap::default();
        for group in &FORMAT_GROUPS {
            if !group.may_be_queried(version, &offered) {
                continue;
            }
            for format in group.formats() {
                // SAFETY: the caller promises the handles, and the device knows the format.
                let features =
                    unsafe { query_format(instance, physical_device, format, has_wide_flags) };
                formats.insert(format, features);
                // SAFETY: as above.
                let samples = unsafe { query_samples(instance, physical_device, format, features) };
                if let Some(samples) = samples {
                    answers.samples.insert(format, samples);
                }
            }
        }
        Ok(Self::new(abilities, formats, answers))
    }
}

/// The sample counts of a target of `format`, if it can be one.
///
/// # Safety
///
/// `physical_device` belongs to `instance`, and has `features` for `format`.
unsafe fn query_samples(
    instance: &ash::Instance,
    physical_device: vk::PhysicalDevice,
    format: vk::Format,
    features: FormatFeatures,
) -> Option<vk::SampleCountFlags> {
    let usage = if features.image.contains(vk::FormatFeatureFlags2::COLOR_ATTACHMENT) {
        vk::ImageUsageFlags::COLOR_ATTACHMENT
    } else if features.image.contains(vk::FormatFeatureFlags2::DEPTH_STENCIL_ATTACHMENT) {
        vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT
    } else {
        return None;
    };
    // SAFETY: the caller's promise.
    let found = unsafe {
        instance.get_physical_device_image_format_properties(
            physical_device,
            format,
            vk::ImageType::TYPE_2D,
            vk::ImageTiling::OPTIMAL,
            usage,
            vk::ImageCreateFlags::empty(),
        )
    };
    Some(found.ok()?.sample_counts)
}

/// # Safety
///
/// `physical_device` belongs to `instance` and knows `format`. With `has_wide_flags`, both have
/// Vulkan 1.3.
unsafe fn query_format(
    instance: &ash::Instance,
    physical_device: vk::PhysicalDevice,
    format: vk::Format,
    has_wide_flags: bool,
) -> FormatFeatures {
    if has_wide_flags {
        let mut wide = vk::FormatProperties3::default();
        let mut head = vk::FormatProperties2::default().push_next(&mut wide);
        // SAFETY: the caller's promise.
        unsafe {
            instance.get_physical_device_format_properties2(physical_device, format, &mut head);
        }
        return FormatFeatures {
            image: wide.optimal_tiling_features,
            buffer: wide.buffer_features,
        };
    }
    // SAFETY: the caller's promise.
    let narrow = unsafe { instance.get_physical_device_format_properties(physical_device, format) };
    // The wide flags have the narrow ones in the same bits.
    let widen =
        |flags: vk::FormatFeatureFlags| vk::FormatFeatureFlags2::from_raw(flags.as_raw().into());
    FormatFeatures {
        image: widen(narrow.optimal_tiling_features),
        buffer: widen(narrow.buffer_features),
    }
}
