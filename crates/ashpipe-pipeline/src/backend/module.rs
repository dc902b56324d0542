//! Shader modules.

use ash::vk;
use ashpipe_layout::{SharedDevice, VulkanError};

use super::Driver;
use crate::error::{BuildError, Result};
use crate::plan::Words;

pub(crate) struct ShaderModule {
    device: SharedDevice,
    pub(super) raw: vk::ShaderModule,
}

impl ShaderModule {
    /// `words` are of a plan for the driver's profile.
    pub(crate) fn new(driver: &Driver, words: &Words) -> Result<Self> {
        let device = driver.device.clone();
        let name = words.original.name();
        let info = vk::ShaderModuleCreateInfo::default().code(words.as_slice());
        // SAFETY: shaders are trusted to be valid, and the device has what this one declares.
        let raw = unsafe { device.raw().create_shader_module(&info, None) }
            .map_err(VulkanError::of("vkCreateShaderModule"))
            .map_err(|error| BuildError::from(error).about(name.as_deref()))?;
        if let Some(name) = &name {
            // SAFETY: the module is this device's, and is not shared yet.
            unsafe { device.set_name(raw, name) };
        }
        Ok(Self { device, raw })
    }
}

impl Drop for ShaderModule {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and any creation that uses it holds this object.
        unsafe { self.device.raw().destroy_shader_module(self.raw, None) };
    }
}
