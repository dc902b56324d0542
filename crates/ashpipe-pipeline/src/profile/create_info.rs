//! [`Enabled`] to and from Vulkan's own structs.

use std::ffi::CStr;

use ash::vk;

use super::Enabled;
use super::chain::Chain;
use super::feature::FeatureSet;
use super::feature_chain::{FeatureStruct, read_chain};
use super::tables::V1_1;

impl Enabled {
    /// Reads the extensions and features that a `VkDeviceCreateInfo` enables.
    ///
    /// Pass the lower of the instance's and the device's versions as `api_version`. A feature
    /// counts only if its struct is core or its extension is enabled.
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
            enabled.add_core_features(features);
        }
        // SAFETY: the caller promises a valid chain.
        unsafe { read_chain(info.p_next, &mut enabled) };
        enabled
    }

    /// Turns on the Vulkan 1.0 features that are set in `features`.
    pub(crate) fn add_core_features(&mut self, features: &vk::PhysicalDeviceFeatures) {
        let head = vk::PhysicalDeviceFeatures2::default().features(*features);
        // SAFETY: `head` is a chain of one.
        unsafe { read_chain(std::ptr::from_ref(&head).cast(), self) }
    }

    /// Has `query` fill a chain of every feature struct that this version and these extensions
    /// have, and turns on the features that it sets.
    pub(crate) fn add_queried_features(
        &mut self,
        query: impl FnOnce(&mut vk::PhysicalDeviceFeatures2),
    ) {
        // The struct of Vulkan 1.0 is the head.
        let mut structs = FeatureStruct::available_to(self);
        structs.retain(|row| row.core >= V1_1);
        let mut chain = Chain::of_features(&structs, &FeatureSet::EMPTY);
        let first = chain.head();
        query(&mut vk::PhysicalDeviceFeatures2 { p_next: first, ..Default::default() });
        // SAFETY: `chain` holds these structs, and is not touched in between.
        unsafe { read_chain(first, self) };
    }

    /// Calls `f` with a `VkDeviceCreateInfo` that enables this list, [completed](Self::completed),
    /// and returns what `f` returns.
    ///
    /// The info has the extension names, and the features in its `pNext` chain. You add the queues.
    ///
    /// # Examples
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
        let mut structs = FeatureStruct::available_to(&enabled);
        structs.retain(|row| row.has_any_of(&enabled.features));
        let mut chain = Chain::of_features(&structs, &enabled.features);
        for (&s_type, flags) in &enabled.newer_structs {
            chain.push_flags(s_type, flags);
        }
        let info = vk::DeviceCreateInfo { p_next: chain.head(), ..Default::default() };
        f(info.enabled_extension_names(&names))
    }
}
