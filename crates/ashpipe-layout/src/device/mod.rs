//! Layouts on a device.

mod adopt;
mod cache;
mod classes;
mod fit;
mod functions;
mod heap_fit;
mod layout;
mod limits;
pub(crate) mod newer;
mod properties;

use std::any::Any;
use std::ffi::CString;
use std::fmt;
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};

pub use cache::LayoutCache;
pub use functions::load_function;
pub(crate) use functions::{Functions, HeapFunctions};
pub use layout::{PipelineLayout, SetLayout};
pub use limits::Limits;
pub use properties::{HeapProperties, Properties};

/// A shared handle to a `VkDevice`, which every object made on the device holds. It has the
/// device's functions and limits, and an owner that stays alive until the last object is dropped.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{Limits, SharedDevice};
/// # fn f(instance: &ash::Instance, gpu: ash::vk::PhysicalDevice, device: &ash::Device) {
///
/// // SAFETY: `device` was created on `gpu`, and outlives everything that is made on it.
/// let shared = unsafe {
///     let limits = Limits::new(&instance.get_physical_device_properties(gpu));
///     SharedDevice::new(instance, device, limits, ())
/// };
/// # }
/// ```
#[doc(alias = "VkDevice")]
#[derive(Clone)]
pub struct SharedDevice(Arc<Inner>);

struct Inner {
    raw: ash::Device,
    functions: Functions,
    ray_tracing_pipeline: khr::ray_tracing_pipeline::Device,
    /// Set only if objects are to have names.
    debug_utils: OnceLock<ext::debug_utils::Device>,
    limits: Limits,
    _owner: Box<dyn Any + Send + Sync>,
}

impl SharedDevice {
    /// Wraps `device` in a shared handle. `owner` is dropped after every object made on it; pass
    /// `()` for none.
    ///
    /// # Safety
    ///
    /// `device` was created from `instance`, and `limits` are its own. Both stay valid until
    /// `owner` is dropped.
    pub unsafe fn new(
        instance: &ash::Instance,
        device: &ash::Device,
        limits: Limits,
        owner: impl Any + Send + Sync,
    ) -> Self {
        Self(Arc::new(Inner {
            raw: device.clone(),
            // SAFETY: the caller promises the handles.
            functions: unsafe { Functions::load(instance, device) },
            ray_tracing_pipeline: khr::ray_tracing_pipeline::Device::new(instance, device),
            debug_utils: OnceLock::new(),
            limits,
            _owner: Box::new(owner),
        }))
    }

    /// Returns the `ash::Device`.
    #[inline]
    pub fn raw(&self) -> &ash::Device {
        &self.0.raw
    }

    /// Returns the device's limits.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Returns the functions of `VK_KHR_ray_tracing_pipeline`. Calling one panics if the extension
    /// is not enabled.
    #[inline]
    pub fn ray_tracing_pipeline(&self) -> &khr::ray_tracing_pipeline::Device {
        &self.0.ray_tracing_pipeline
    }

    /// Enables debug names, so that later calls of [`set_name`](Self::set_name) take effect. They
    /// are off by default.
    ///
    /// # Safety
    ///
    /// `instance` is the device's, and has `VK_EXT_debug_utils` enabled.
    pub unsafe fn enable_names(&self, instance: &ash::Instance) {
        self.0.debug_utils.get_or_init(|| ext::debug_utils::Device::new(instance, self.raw()));
    }

    /// Returns whether debug names are enabled, so that a name for [`set_name`](Self::set_name) is
    /// worth making.
    pub fn has_names(&self) -> bool {
        self.0.debug_utils.get().is_some()
    }

    /// Names an object for debuggers and the validation layer. It does nothing unless names are
    /// [enabled](Self::enable_names).
    ///
    /// # Safety
    ///
    /// `object` belongs to this device, and no other thread uses it meanwhile.
    #[doc(alias = "vkSetDebugUtilsObjectNameEXT")]
    pub unsafe fn set_name(&self, object: impl vk::Handle, name: &str) {
        let Some(debug_utils) = self.0.debug_utils.get() else { return };
        // A NUL would end the name early.
        let name = CString::new(name.replace('\0', " ")).unwrap_or_default();
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        // SAFETY: the extension is enabled, and the caller vouches for the object. A name that the
        // driver has no memory for is no loss.
        let _ = unsafe { debug_utils.set_debug_utils_object_name(&info) };
    }

    #[inline]
    pub(crate) fn functions(&self) -> &Functions {
        &self.0.functions
    }
}

/// Equal only to its own clones.
impl PartialEq for SharedDevice {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for SharedDevice {}

impl fmt::Debug for SharedDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedDevice").field(&self.raw().handle()).finish()
    }
}
