//! A [`Device`] over one that other code has created.

use std::any::Any;
use std::ffi::{CStr, CString};
use std::fmt;

use ash::vk;
use ashpipe_pipeline::Enabled;

use super::RawDevice;
use super::builder::QueueSlot;
use super::instance::Instance;
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::{Device, Result};

/// A builder of a [`Device`] over a `VkDevice` that you have created; see [`Device::adopt`].
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, Enabled, vk};
/// # fn f(
/// #     entry: &ash::Entry, instance: &ash::Instance, physical: vk::PhysicalDevice,
/// #     raw: &ash::Device, enabled: Enabled, family: u32,
/// # ) -> ashpipe::Result {
/// // SAFETY: `raw` was created with `enabled` and this queue, and outlives `device`.
/// let device = unsafe {
///     Device::adopt(entry, instance, physical, raw, enabled).build(family, 0)
/// }?;
/// # Ok(()) }
/// ```
#[must_use = "a builder does nothing until it is built"]
pub struct AdoptBuilder<'a> {
    entry: &'a ash::Entry,
    instance: &'a ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: &'a ash::Device,
    enabled: Enabled,
    instance_extensions: Vec<CString>,
    owner: Box<dyn Any + Send + Sync>,
}

impl Device {
    /// Starts to build a `Device` over a `VkDevice` of your own, which ashpipe will not destroy.
    ///
    /// It needs Vulkan 1.3 and `synchronization2`, and uses nothing that `enabled` does not list.
    /// [`Enabled::from_create_info`] makes that list.
    ///
    /// # Safety
    ///
    /// `instance` was created from `entry`, and `device` from its `physical_device` alone, with all
    /// that `enabled` lists. They live until the `Device` and everything made with it are dropped,
    /// which an [owner](AdoptBuilder::owner) can see to.
    pub unsafe fn adopt<'a>(
        entry: &'a ash::Entry,
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
        enabled: Enabled,
    ) -> AdoptBuilder<'a> {
        AdoptBuilder {
            entry,
            instance,
            physical_device,
            device,
            enabled,
            instance_extensions: Vec::new(),
            owner: Box::new(()),
        }
    }
}

impl AdoptBuilder<'_> {
    /// Declares that the instance was created with an extension. By default it is taken to have
    /// none.
    ///
    /// Names and labels need `VK_EXT_debug_utils`, and a window needs the extensions of its
    /// surface.
    ///
    /// # Safety
    ///
    /// The instance was created with it.
    pub unsafe fn instance_extension(mut self, name: &CStr) -> Self {
        self.instance_extensions.push(name.into());
        self
    }

    /// Keeps `owner` alive until the device and everything made with it are gone. There is none by
    /// default.
    ///
    /// If dropping `owner` is what destroys your device, then all of them can be dropped in any
    /// order.
    pub fn owner(self, owner: impl Any + Send + Sync) -> Self {
        Self { owner: Box::new(owner), ..self }
    }

    /// Creates the `Device`, which submits to queue number `index` of `family`.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::InvalidArgument`] if there is no such queue, or its family cannot compute.
    /// - [`ErrorCode::MissingFeature`] without Vulkan 1.3 or `synchronization2`.
    /// - [`ErrorCode::Unsupported`] if the memory allocator cannot be created.
    ///
    /// # Safety
    ///
    /// The device was created with that queue, and with no flags for it. Other code uses the queue
    /// only within [`Device::with_queue`], or while no call of ashpipe's is running.
    pub unsafe fn build(self, family: u32, index: u32) -> Result<Device> {
        let Self { entry, instance, physical_device, device, enabled, instance_extensions, owner } =
            self;
        // SAFETY: the physical device is this instance's.
        let families =
            unsafe { instance.get_physical_device_queue_family_properties(physical_device) };
        let can_compute = |own: &vk::QueueFamilyProperties| {
            own.queue_flags.contains(vk::QueueFlags::COMPUTE) && index < own.queue_count
        };
        ensure!(
            families.get(family as usize).is_some_and(can_compute),
            InvalidArgument,
            "the device has no queue {index} in family {family} that can compute"
        );
        let version = enabled.api_version();
        let raw = RawDevice {
            raw: device.clone(),
            physical_device,
            instance: Instance::adopted(entry, instance, version, instance_extensions, owner),
        };
        // SAFETY: these are the promises made here and to `Device::adopt`.
        unsafe { Device::assemble(raw, enabled, &[QueueSlot { family, index }], None) }
    }
}

impl fmt::Debug for AdoptBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AdoptBuilder").field("enabled", &self.enabled).finish_non_exhaustive()
    }
}
