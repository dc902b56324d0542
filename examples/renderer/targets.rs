//! The images that follow the size of the window.

use ashpipe::{Device, Image, ImageDescription, Result, vk};

pub(crate) const ALBEDO: vk::Format = vk::Format::R8G8B8A8_SRGB;
pub(crate) const NORMAL: vk::Format = vk::Format::A2B10G10R10_UNORM_PACK32;
pub(crate) const DEPTH: vk::Format = vk::Format::D32_SFLOAT;
pub(crate) const LIGHT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

/// The G-buffer, and the light that is summed from it.
pub(crate) struct Targets {
    pub(crate) albedo: Image,
    pub(crate) normal: Image,
    pub(crate) depth: Image,
    pub(crate) light: Image,
}

impl Targets {
    pub(crate) fn new(device: &Device, size: [u32; 2]) -> Result<Self> {
        let describe = |format, name| ImageDescription::new(format, size).name(name);
        Ok(Self {
            albedo: device.image(describe(ALBEDO, "albedo"))?,
            normal: device.image(describe(NORMAL, "normal"))?,
            depth: device.image(describe(DEPTH, "depth").sampled_while_tested())?,
            light: device.image(describe(LIGHT, "light"))?,
        })
    }
}
