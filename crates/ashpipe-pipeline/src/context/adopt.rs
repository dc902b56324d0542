//! Making a context for a device that someone else created.

use std::any::Any;
use std::ffi::CStr;
use std::num::NonZero;
use std::sync::Arc;

use ash::{ext, vk};
use ashpipe_layout::SharedDevice;

use super::{Context, Owner};
use crate::backend::{Driver, Functions};
use crate::cache::Cache;
use crate::error::Result;
use crate::plan::own_requirement;
use crate::profile::{Enabled, Profile, Requirements};

impl Context {
    /// Adopts a device. The create infos say what was enabled, and nothing else is used.
    ///
    /// To have cooperative matrices checked, use [`builder`](Self::builder) and give it the
    /// [`entry`](ContextBuilder::entry).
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
        // SAFETY: the caller promises the pointer.
        let asked = match unsafe { instance_info.p_application_info.as_ref() } {
            // Vulkan takes 0 to mean 1.0.
            Some(application) => application.api_version.max(vk::API_VERSION_1_0),
            None => vk::API_VERSION_1_0,
        };
        // SAFETY: the caller promises the handles.
        let offered = unsafe { instance.get_physical_device_properties(physical_device) };
        // SAFETY: the caller promises the pointers.
        let enabled =
            unsafe { Enabled::from_create_info(asked.min(offered.api_version), device_info) };
        // SAFETY: the caller promises the handles and how long they live, and `enabled` is what the
        // device was created with.
        let mut builder = unsafe { Self::builder(instance, physical_device, device, enabled) };

        for index in 0..instance_info.enabled_extension_count as usize {
            // SAFETY: the caller promises this many valid names.
            let name =
                unsafe { CStr::from_ptr(*instance_info.pp_enabled_extension_names.add(index)) };
            builder.has_debug_names |= name == ext::debug_utils::NAME;
        }
        builder.build()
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
            entry: None,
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
    entry: Option<&'a ash::Entry>,
    instance: &'a ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: &'a ash::Device,
    enabled: Enabled,
    has_debug_names: bool,
    threads: Option<NonZero<usize>>,
    owner: Box<dyn Any + Send + Sync>,
}

impl<'a> ContextBuilder<'a> {
    /// Lets it ask the device for its [shapes](crate::Profile::matrix_shapes) of cooperative
    /// matrices and vectors, and so refuse others. ash cannot ask through an instance alone.
    ///
    /// # Safety
    ///
    /// The instance was created from `entry`.
    pub unsafe fn entry(self, entry: &'a ash::Entry) -> Self {
        Self { entry: Some(entry), ..self }
    }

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
        let profile =
            unsafe { Profile::query(self.entry, instance, physical_device, self.enabled) }?;
        // SAFETY: as above.
        let functions = unsafe { Functions::load(instance, device) };
        let limits = profile.abilities().named_limits().clone();
        // SAFETY: as above.
        let device = unsafe { SharedDevice::new(instance, device, limits, self.owner) };
        if self.has_debug_names {
            // SAFETY: that was promised to `debug_names`, or found in the instance's create info.
            unsafe { device.enable_names(instance) };
        }

        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let (batch_threads, background_threads) = match self.threads {
            Some(threads) => (threads.get(), threads.get()),
            // One core is left for the thread that draws.
            None => (cores, (cores - 1).max(1)),
        };
        let context = Context(Arc::new(Owner {
            cache: Arc::new(Cache::new(
                Driver::new(device, profile, functions),
                background_threads,
            )),
            batch_threads,
            #[cfg(feature = "reload")]
            watcher: Default::default(),
        }));
        context.check(&Requirements::from_iter([own_requirement()]))?;
        Ok(context)
    }
}

impl std::fmt::Debug for ContextBuilder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ContextBuilder").field("enabled", &self.enabled).finish_non_exhaustive()
    }
}
