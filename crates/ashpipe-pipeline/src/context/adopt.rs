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
    /// Creates a context for a device that you created with ash.
    ///
    /// The create infos say what was enabled, and nothing else is used. To have the shapes of
    /// cooperative matrices checked, use [`builder`](Self::builder) and give it the
    /// [`entry`](ContextBuilder::entry).
    ///
    /// # Errors
    ///
    /// Fails as [`ContextBuilder::build`] does.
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

    /// Returns a builder of a context for your device, from a list of what was enabled in it.
    ///
    /// Use it when the create infos are gone, or to set the options of [`ContextBuilder`].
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

/// A builder of a [`Context`] for a device that you created, from [`Context::builder`].
///
/// # Examples
///
/// ```no_run
/// use std::num::NonZero;
///
/// use ashpipe_pipeline::{Context, Enabled, Feature, vk};
///
/// # use ashpipe_pipeline::{BuildError, ash};
/// # fn f(instance: ash::Instance, gpu: vk::PhysicalDevice, device: ash::Device)
/// #     -> Result<(), BuildError> {
/// // This is what the device was created with.
/// let enabled = Enabled::new(vk::API_VERSION_1_3).feature(Feature::DYNAMIC_RENDERING);
/// let context = unsafe { Context::builder(&instance, gpu, &device, enabled) }
///     .threads(NonZero::new(2).unwrap())
///     .build()?;
/// # Ok(()) }
/// ```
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
    /// Sets the loader's entry, so that the context can query the device's
    /// [shapes](crate::Profile::matrix_shapes) of cooperative matrices and vectors, and refuse
    /// others.
    ///
    /// By default shapes are not checked, as ash cannot query them through an instance alone.
    ///
    /// # Safety
    ///
    /// The instance was created from `entry`.
    pub unsafe fn entry(self, entry: &'a ash::Entry) -> Self {
        Self { entry: Some(entry), ..self }
    }

    /// Turns on the naming of pipelines and shader modules for debuggers, with
    /// `vkSetDebugUtilsObjectNameEXT`. Off by default.
    ///
    /// # Safety
    ///
    /// The instance has `VK_EXT_debug_utils` enabled.
    #[doc(alias = "vkSetDebugUtilsObjectNameEXT")]
    pub unsafe fn debug_names(self) -> Self {
        Self { has_debug_names: true, ..self }
    }

    /// Sets the largest number of threads that build at once, in a batch or in the background.
    ///
    /// By default a batch uses every core, and background work leaves one free.
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets a value that is kept alive until the context and everything made with it are dropped.
    /// By default there is none.
    ///
    /// If dropping `owner` is what destroys the device, then they can be dropped in any order.
    pub fn owner(self, owner: impl Any + Send + Sync) -> Self {
        Self { owner: Box::new(owner), ..self }
    }

    /// Queries the device's properties and formats, and creates the context.
    ///
    /// # Errors
    ///
    /// - [`Unsupported`](crate::BuildErrorKind::Unsupported) if the device, or the version that was
    ///   enabled, is below Vulkan 1.1.
    /// - [`Vulkan`](crate::BuildErrorKind::Vulkan) if listing the device's extensions or
    ///   cooperative shapes fails.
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
