//! A device's limits, and checking a figure against one.

use std::fmt::Display;

use ash::vk;

use crate::{LimitError, Properties, SamplerDescription};

/// A device's limits and other properties, with the name by which errors call the device. A limit
/// from an extension is 0 until it is set, except that [`HeapProperties`](crate::HeapProperties)
/// have defaults.
///
/// # Examples
///
/// ```
/// use ash::vk;
/// use ashpipe_layout::{LayoutDescription, Limits};
///
/// let mut properties = vk::PhysicalDeviceProperties::default();
/// properties.limits.max_push_constants_size = 128;
///
/// let range = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(256);
/// let layout = LayoutDescription::new([], &[range]);
/// let error = Limits::new(&properties).check_layout(&layout).unwrap_err();
/// assert_eq!(error.name, "maxPushConstantsSize");
/// ```
#[doc(alias = "VkPhysicalDeviceLimits")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Limits {
    device: String,
    properties: Properties,
}

impl Limits {
    /// Creates limits from the properties of Vulkan 1.0, which also give the device's name.
    pub fn new(properties: &vk::PhysicalDeviceProperties) -> Self {
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        Self::named(name, Properties { core: *properties, ..Properties::default() })
    }

    /// Creates limits from all of a device's properties at once. Errors call it `device`.
    pub fn named(device: impl Into<String>, properties: Properties) -> Self {
        Self { device: device.into(), properties }
    }

    /// Sets the limits for update-after-bind sets. They are 0 by default.
    #[doc(alias = "VkPhysicalDeviceDescriptorIndexingProperties")]
    pub fn descriptor_indexing(
        mut self,
        indexing: &vk::PhysicalDeviceDescriptorIndexingProperties<'static>,
    ) -> Self {
        self.properties.descriptor_indexing = *indexing;
        self
    }

    /// Sets the limits for inline uniform blocks. They are 0 by default.
    #[doc(alias = "VkPhysicalDeviceInlineUniformBlockProperties")]
    pub fn inline_uniform_block(
        mut self,
        inline: &vk::PhysicalDeviceInlineUniformBlockProperties<'static>,
    ) -> Self {
        self.properties.inline_uniform_block = *inline;
        self
    }

    /// Sets the limits for acceleration structures. They are 0 by default.
    #[doc(alias = "VkPhysicalDeviceAccelerationStructurePropertiesKHR")]
    pub fn acceleration_structure(
        mut self,
        acceleration: &vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
    ) -> Self {
        self.properties.acceleration_structure = *acceleration;
        self
    }

    /// Sets `maxPushDescriptors`. It is 0 by default.
    #[doc(alias = "maxPushDescriptors")]
    pub fn push_descriptor(
        mut self,
        push: &vk::PhysicalDevicePushDescriptorPropertiesKHR<'_>,
    ) -> Self {
        self.properties.push_descriptor.max_push_descriptors = push.max_push_descriptors;
        self
    }

    /// Returns the name by which errors call the device.
    pub fn device_name(&self) -> &str {
        &self.device
    }

    /// Returns all of the device's property structs.
    #[inline]
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// Returns the limits of Vulkan 1.0.
    #[inline]
    pub fn core(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.core.limits
    }

    /// Fails if `value` is over `limit`, which Vulkan calls `name`. `what` describes the value.
    #[inline]
    #[doc(hidden)]
    pub fn check(
        &self,
        value: impl Into<u64>,
        (name, limit): (impl Display, impl Into<u64>),
        what: impl FnOnce(u64) -> String,
    ) -> Result<(), LimitError> {
        let value = value.into();
        let limit = limit.into();
        if value <= limit {
            return Ok(());
        }
        Err(self.error(what(value), name, limit))
    }

    fn error(&self, what: String, name: impl Display, limit: u64) -> LimitError {
        LimitError { what, name: name.to_string(), limit, device: self.device.clone() }
    }

    /// The limits on anisotropy and level-of-detail bias that a sampler exceeds.
    pub(super) fn exceeded_by_sampler(&self, sampler: &SamplerDescription) -> Vec<LimitError> {
        let info = sampler.raw();
        let core = self.core();
        let mut exceeded = Vec::new();
        if info.max_anisotropy > core.max_sampler_anisotropy {
            let what = format!("a sampler's anisotropy of {}", info.max_anisotropy);
            let limit = core.max_sampler_anisotropy as u64;
            exceeded.push(self.error(what, "maxSamplerAnisotropy", limit));
        }
        let bias = info.mip_lod_bias.abs();
        if bias > core.max_sampler_lod_bias {
            let what = format!("a sampler's level-of-detail bias of {bias}");
            let limit = core.max_sampler_lod_bias as u64;
            exceeded.push(self.error(what, "maxSamplerLodBias", limit));
        }
        exceeded
    }
}
