//! Samplers.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{Descriptor, SamplerDescription};

#[cfg(doc)]
use crate::ErrorCode;
use crate::device::Gpu;
use crate::{Device, Result};

pub(crate) struct SamplerObject {
    pub(super) descriptor: Descriptor,
    raw: vk::Sampler,
    pub(super) gpu: Arc<Gpu>,
}

impl Drop for SamplerObject {
    fn drop(&mut self) {
        // SAFETY: sets and submissions hold this object for as long as they use it.
        unsafe { self.gpu.raw().destroy_sampler(self.raw, None) };
    }
}

/// A `VkSampler`. Clones share it.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, Image, Pipeline, SamplerDescription};
/// # fn f(device: &Device, blur: &Pipeline, photo: &Image) -> ashpipe::Result {
/// let linear = device.sampler(SamplerDescription::linear())?;
/// device.run(|cmd| cmd.compute(blur).bind("photo", (photo, &linear)).dispatch([8, 8, 1]))
/// # }
/// ```
#[doc(alias = "VkSampler")]
#[derive(Clone)]
pub struct Sampler(pub(super) Arc<SamplerObject>);

impl Device {
    /// Creates a sampler.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::MissingFeature`] if the description needs a feature that the device lacks. It
    /// fails as [`Context::create_sampler`](crate::Context::create_sampler) does.
    #[doc(alias = "vkCreateSampler")]
    pub fn sampler(&self, description: SamplerDescription) -> Result<Sampler> {
        let raw = self.queue().with_room(|| Ok(self.context().create_sampler(&description)?))?;
        // SAFETY: the sampler was made from this description, and whatever binds it holds it.
        let descriptor = unsafe { Descriptor::described_sampler(raw, &description) };
        Ok(Sampler(Arc::new(SamplerObject { descriptor, raw, gpu: self.gpu().clone() })))
    }
}

impl Sampler {
    /// Returns the `VkSampler`.
    pub fn raw(&self) -> vk::Sampler {
        self.0.raw
    }
}

impl std::fmt::Debug for Sampler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sampler").field(&self.raw()).finish()
    }
}
