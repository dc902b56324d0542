//! [`Enabled`] to and from Vulkan's own structs.

use std::ffi::CStr;

use ash::{ext, vk};

use super::Enabled;
use super::feature::FeatureSet;
use super::feature_chain::{FeatureChain, FeatureStruct, read_chain, read_core};
use super::tables::{V1_1, V1_2, V1_3};

impl Enabled {
    /// What a device created from `info` has. `api_version` is the lower of the instance's and the
    /// device's. A feature counts only if its struct is core or its extension is enabled.
    ///
    /// # Safety
    ///
    /// The extension names, `pEnabledFeatures` and the `pNext` chain of `info` are valid to read.
    pub unsafe fn from_create_info(api_version: u32, info: &vk::DeviceCreateInfo<'_>) -> Self {
        let mut enabled = Self::new(api_version);
        for index in 0..info.enabled_extension_count as usize {
            // SAFETY: the caller promises this many valid names.
            let name = unsafe { CStr::from_ptr(*info.pp_enabled_extension_names.add(index)) };
            enabled.insert_extension(name);
        }
        // SAFETY: the caller promises that it is null or valid.
        if let Some(features) = unsafe { info.p_enabled_features.as_ref() } {
            read_core(features, &mut enabled);
        }
        // SAFETY: the caller promises a valid chain.
        unsafe { read_chain(info.p_next, &mut enabled) };
        enabled
    }

    /// All that a physical device offers, which is more than can be enabled at once: see
    /// [`recommended`](Self::recommended). The version is the lowest of the instance's, the
    /// device's and 1.3.
    ///
    /// # Safety
    ///
    /// `physical_device` belongs to `instance`, which was created with `instance_api_version`.
    pub unsafe fn supported_by(
        instance: &ash::Instance,
        instance_api_version: u32,
        physical_device: vk::PhysicalDevice,
    ) -> Result<Self, vk::Result> {
        // SAFETY: the caller promises the handles.
        let (properties, core, extensions) = unsafe {
            (
                instance.get_physical_device_properties(physical_device),
                instance.get_physical_device_features(physical_device),
                instance.enumerate_device_extension_properties(physical_device)?,
            )
        };
        let mut supported = Self::new(instance_api_version.min(properties.api_version).min(V1_3));
        for name in extensions.iter().filter_map(|row| row.extension_name_as_c_str().ok()) {
            supported.insert_extension(name);
        }
        read_core(&core, &mut supported);
        if supported.api_version() < V1_1 {
            return Ok(supported);
        }

        let extending = FeatureStruct::available_to(&supported).filter(|row| row.core >= V1_1);
        let mut chain = FeatureChain::new(extending, &FeatureSet::EMPTY);
        let mut head = vk::PhysicalDeviceFeatures2 { p_next: chain.head(), ..Default::default() };
        // SAFETY: the call is core in this version, and `chain`, which outlives both uses, holds
        // only structs that the device knows.
        unsafe {
            instance.get_physical_device_features2(physical_device, &mut head);
            read_chain(head.p_next, &mut supported);
        }

        if supported.api_version() >= V1_2
            || supported.has_extension(ext::descriptor_indexing::NAME)
        {
            let mut indexing = vk::PhysicalDeviceDescriptorIndexingProperties::default();
            let mut head = vk::PhysicalDeviceProperties2::default().push_next(&mut indexing);
            // SAFETY: the call is core in this version, and the device knows the struct.
            unsafe { instance.get_physical_device_properties2(physical_device, &mut head) };
            supported.lacks_robust_update_after_bind =
                indexing.robust_buffer_access_update_after_bind == vk::FALSE;
        }
        Ok(supported)
    }

    /// Calls `f` with a create info that enables [`completed`](Self::completed): the extension
    /// names, and the features in a `pNext` chain. The caller adds the queues.
    ///
    /// ```no_run
    /// # use ash::vk;
    /// # use ashpipe_pipeline::{Enabled, Feature};
    /// # fn create(instance: &ash::Instance, gpu: vk::PhysicalDevice) -> Result<(), vk::Result> {
    /// let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    /// let enabled = Enabled::new(vk::API_VERSION_1_3).feature(Feature::MESH_SHADER);
    /// let device = enabled.with_create_info(|info| unsafe {
    ///     instance.create_device(gpu, &info.queue_create_infos(&queues), None)
    /// })?;
    /// # Ok(()) }
    /// ```
    pub fn with_create_info<R>(&self, f: impl FnOnce(vk::DeviceCreateInfo<'_>) -> R) -> R {
        let enabled = self.completed();
        let names: Vec<_> = enabled.extensions().map(CStr::as_ptr).collect();
        let structs = FeatureStruct::available_to(&enabled)
            .filter(|row| row.features.iter().any(|&feature| enabled.features.contains(feature)));
        let mut chain = FeatureChain::new(structs, &enabled.features);
        let info = vk::DeviceCreateInfo { p_next: chain.head(), ..Default::default() };
        f(info.enabled_extension_names(&names))
    }
}
