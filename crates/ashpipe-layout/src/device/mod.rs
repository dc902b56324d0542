//! Layouts on a device.

mod cache;
mod layout;
mod limits;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use cache::LayoutCache;
pub use layout::{PipelineLayout, SetLayout};
pub use limits::Limits;

/// A device as every object made on it holds it: its functions, its limits, and whatever must
/// stay alive until the last object is gone.
#[derive(Clone)]
pub struct SharedDevice(Arc<Inner>);

struct Inner {
    raw: ash::Device,
    push_descriptor: ash::khr::push_descriptor::Device,
    limits: Limits,
    _owner: Box<dyn Any + Send + Sync>,
}

impl SharedDevice {
    /// Shares `device`. `owner` is dropped after every object made on it; pass `()` for none.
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
        let push_descriptor = ash::khr::push_descriptor::Device::new(instance, device);
        Self(Arc::new(Inner {
            raw: device.clone(),
            push_descriptor,
            limits,
            _owner: Box::new(owner),
        }))
    }

    /// ash's device.
    #[inline]
    pub fn raw(&self) -> &ash::Device {
        &self.0.raw
    }

    /// The device's limits.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub(crate) fn push_descriptor(&self) -> &ash::khr::push_descriptor::Device {
        &self.0.push_descriptor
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
