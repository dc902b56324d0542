//! A [`Device`] over one that other code has created.

use std::any::Any;
use std::ffi::{CStr, CString};
use std::fmt;

use ash::vk;
use ashpipe_pipeline::Enabled;

use super::RawDevice;
use super::builder::QueueSlot;
use super::instance::Instance;
use crate::error::ensure;
use crate::{Device, Result};

/// The choices in adopting a device; see [`Device::adopt`].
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
    /// Starts a `Device` over one of your own, which ashpipe will not destroy. It needs Vulkan 1.3
    /// and `synchronization2`, and uses nothing that `enabled` does not list:
    /// [`Enabled::from_create_info`] gives that.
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
    /// Says that the instance has an extension. Names and labels need `VK_EXT_debug_utils`, and a
    /// window needs those of its surface.
    ///
    /// # Safety
    ///
    /// The instance was created with it.
    pub unsafe fn instance_extension(mut self, name: &CStr) -> Self {
        self.instance_extensions.push(name.into());
        self
    }

    /// Keeps `owner` until the device and everything made with it are gone. If dropping it is what
    /// destroys yours, then they can be dropped in any order.
    pub fn owner(self, owner: impl Any + Send + Sync) -> Self {
        Self { owner: Box::new(owner), ..self }
    }

    /// Makes the device, which submits to queue number `index` of `family`. That family must be able
    /// to compute.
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
