//! Making a context for a device that someone else created.

use std::any::Any;
use std::ffi::CStr;
use std::num::NonZero;
use std::sync::Arc;

use ash::{ext, khr, vk};
use ashpipe_layout::{Limits, SharedDevice};

use super::{Context, Owner};
use crate::backend::Driver;
use crate::cache::Core;
use crate::error::Result;
use crate::{Abilities, Enable, Enabled, Requirement, Requirements};

impl Context {
    /// Adopts a device. The create infos say what was enabled, and nothing else is used.
    ///
    /// # Safety
    ///
    /// `instance` and `device` were created from these infos, whose pointers are still valid, and
    /// `device` from `physical_device`. The context and everything made with it are dropped before
    /// the device is destroyed, and after the GPU has finished with them.
    pub unsafe fn from_ash(
        instance: &ash::Instance,
        instance_info: &vk::InstanceCreateInfo<'_>,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        device_info: &vk::DeviceCreateInfo<'_>,
    ) -> Result<Self> {
        // SAFETY: the caller promises the pointers, the handles and how long they live.
        unsafe {
            let asked =
                instance_info.p_application_info.as_ref().map_or(0, |info| info.api_version);
            let offered = instance.get_physical_device_properties(physical_device).api_version;
            let enabled =
                Enabled::from_create_info(asked.max(vk::API_VERSION_1_0).min(offered), device_info);
            let has_debug_utils =
                (0..instance_info.enabled_extension_count as usize).any(|index| {
                    CStr::from_ptr(*instance_info.pp_enabled_extension_names.add(index))
                        == ext::debug_utils::NAME
                });
            let builder = Self::builder(instance, physical_device, device, enabled);
            if has_debug_utils { builder.debug_names() } else { builder }.build()
        }
    }

    /// Starts to adopt a device whose create infos are gone, from a list of what was enabled.
    ///
    /// # Safety
    ///
    /// `device` was created from `physical_device` of `instance`, with all that `enabled` lists.
    /// The context and everything made with it are dropped before the device is destroyed, and
    /// after the GPU has finished with them.
    pub unsafe fn builder<'a>(
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
        enabled: Enabled,
    ) -> ContextBuilder<'a> {
        ContextBuilder {
            instance,
            physical_device,
            device,
            enabled,
            has_debug_names: false,
            threads: None,
            owner: Box::new(()),
        }
    }
}

/// The choices in adopting a device; see [`Context::builder`].
#[must_use = "a builder does nothing until it is built"]
pub struct ContextBuilder<'a> {
    instance: &'a ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: &'a ash::Device,
    enabled: Enabled,
    has_debug_names: bool,
    threads: Option<NonZero<usize>>,
    owner: Box<dyn Any + Send + Sync>,
}

impl ContextBuilder<'_> {
    /// Names pipelines and shader modules for debuggers.
    ///
    /// # Safety
    ///
    /// The instance has `VK_EXT_debug_utils` enabled.
    pub unsafe fn debug_names(self) -> Self {
        Self { has_debug_names: true, ..self }
    }

    /// Sets the most threads that build at once, in a batch or in the background. By default a
    /// batch takes every core, and background work leaves one free.
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Keeps `owner` until the context and everything made with it are gone. If dropping it is what
    /// destroys the device, then they can be dropped in any order.
    pub fn owner(self, owner: impl Any + Send + Sync) -> Self {
        Self { owner: Box::new(owner), ..self }
    }

    /// Makes the context. The device must have Vulkan 1.1.
    pub fn build(self) -> Result<Context> {
        let Self { instance, physical_device, device, .. } = self;
        // SAFETY: these are the promises made to `Context::builder`.
        let abilities = unsafe { Abilities::query(instance, physical_device, self.enabled) };
        let limits = Limits::new(abilities.properties())
            .descriptor_indexing(abilities.descriptor_indexing())
            .inline_uniform_block(abilities.inline_uniform_block())
            .acceleration_structure(abilities.acceleration_structure())
            .push_descriptor(abilities.push_descriptor());
        let enabled = abilities.enabled();
        let driver = Driver {
            instance: instance.clone(),
            physical_device,
            rays: khr::ray_tracing_pipeline::Device::new(instance, device),
            debug_utils: self
                .has_debug_names
                .then(|| ext::debug_utils::Device::new(instance, device)),
            gives_feedback: enabled.has_extension_or_core(ext::pipeline_creation_feedback::NAME),
            formats: (0..=vk::Format::ASTC_12X12_SRGB_BLOCK.as_raw())
                .map(|_| Default::default())
                .collect(),
            cache: Default::default(),
            // SAFETY: as above.
            device: unsafe { SharedDevice::new(instance, device, limits, self.owner) },
            abilities,
        };
        driver.check(&Requirements::from_iter([Requirement::new(
            "ashpipe itself",
            [Enable::Version(vk::API_VERSION_1_1)],
        )]))?;

        let threads =
            self.threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let background = if self.threads.is_some() { threads } else { (threads - 1).max(1) };
        Ok(Context(Arc::new(Owner { core: Arc::new(Core::new(driver, background)), threads })))
    }
}

impl std::fmt::Debug for ContextBuilder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ContextBuilder").field("enabled", &self.enabled).finish_non_exhaustive()
    }
}
