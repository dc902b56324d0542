//! A window's surface, and what it offers to a device.

use std::any::Any;
use std::ffi::CStr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ash::vk::ColorSpaceKHR as Space;
use ash::{khr, vk};
use raw_window_handle::{HandleError, HasDisplayHandle, HasWindowHandle, RawDisplayHandle};

use crate::device::Gpu;
use crate::error::{failed, unsupported};
use crate::resource::image_format;
use crate::{Device, Error, Result};

/// Those of `VK_EXT_swapchain_colorspace`.
const MORE_SPACES: RangeInclusive<Space> =
    Space::DISPLAY_P3_NONLINEAR_EXT..=Space::EXTENDED_SRGB_NONLINEAR_EXT;

/// A `VkSurfaceKHR` that the device's queue can present to. It keeps its window alive.
pub(super) struct Surface {
    pub(super) raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    pub(super) swapchains: khr::swapchain::Device,
    pub(super) gpu: Arc<Gpu>,
    _window: Box<dyn Any + Send + Sync>,
}

impl Surface {
    pub(super) fn new(
        device: &Device,
        window: impl HasDisplayHandle + HasWindowHandle + Send + Sync + 'static,
    ) -> Result<Self> {
        // Boxed first, as its handles may point into it.
        let window = Box::new(window);
        let display = window.display_handle().map_err(no_handle)?.as_raw();
        let handle = window.window_handle().map_err(no_handle)?.as_raw();
        if !has_extensions(device, display) {
            return Err(cannot_present(device));
        }

        let instance = &device.gpu().owner.instance;
        // SAFETY: the instance has the extensions, and the surface holds the window and the instance.
        let raw = unsafe {
            ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None)
        };
        let surface = Self {
            raw: raw.map_err(failed("creating a surface"))?,
            functions: khr::surface::Instance::new(&instance.entry, &instance.raw),
            swapchains: khr::swapchain::Device::new(&instance.raw, device.raw()),
            gpu: device.gpu().clone(),
            _window: window,
        };

        // SAFETY: the surface and the physical device are this instance's.
        let is_supported = unsafe {
            surface.functions.get_physical_device_surface_support(
                device.physical_device(),
                device.queue_family(),
                surface.raw,
            )
        };
        if !is_supported.map_err(failed("vkGetPhysicalDeviceSurfaceSupportKHR"))? {
            return Err(cannot_present(device));
        }
        Ok(surface)
    }

    /// The offered formats that ashpipe knows.
    pub(super) fn formats(&self) -> Result<Vec<vk::SurfaceFormatKHR>> {
        let physical_device = self.gpu.owner.physical_device;
        // SAFETY: the device supports the surface.
        let mut formats = unsafe {
            self.functions.get_physical_device_surface_formats(physical_device, self.raw)
        }
        .map_err(failed("vkGetPhysicalDeviceSurfaceFormatsKHR"))?;
        // Some drivers list colour spaces that the instance has no extension for.
        let has_spaces = self.gpu.owner.instance.has(ash::ext::swapchain_colorspace::NAME);
        formats.retain(|offered| {
            let is_plain = offered.color_space == Space::SRGB_NONLINEAR;
            let is_of_extension = has_spaces && MORE_SPACES.contains(&offered.color_space);
            image_format(offered.format).is_ok() && (is_plain || is_of_extension)
        });
        Ok(formats)
    }

    /// The best of those, or `None` if there is none.
    pub(super) fn choose_format(&self) -> Result<Option<vk::SurfaceFormatKHR>> {
        // `SRGB_NONLINEAR`, the ordinary colour space, has the lowest number.
        Ok(self
            .formats()?
            .into_iter()
            .min_by_key(|offered| (offered.color_space, !is_srgb(offered.format))))
    }

    /// The offered modes that ashpipe can present with.
    pub(super) fn present_modes(&self) -> Result<Vec<vk::PresentModeKHR>> {
        let physical_device = self.gpu.owner.physical_device;
        // SAFETY: the device supports the surface.
        let modes = unsafe {
            self.functions.get_physical_device_surface_present_modes(physical_device, self.raw)
        };
        let mut modes = modes.map_err(failed("vkGetPhysicalDeviceSurfacePresentModesKHR"))?;
        // Later modes belong to further extensions.
        modes.retain(|&offered| offered <= vk::PresentModeKHR::FIFO_RELAXED);
        Ok(modes)
    }

    /// What a swapchain can be like just now. This changes with the window.
    pub(super) fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        let physical_device = self.gpu.owner.physical_device;
        // SAFETY: the device supports the surface.
        unsafe {
            self.functions.get_physical_device_surface_capabilities(physical_device, self.raw)
        }
        .map_err(failed("vkGetPhysicalDeviceSurfaceCapabilitiesKHR"))
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: each swapchain holds its surface, so they are all gone.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}

/// Whether the instance and the device have the extensions to present on `display`.
fn has_extensions(device: &Device, display: RawDisplayHandle) -> bool {
    let Ok(needed) = ash_window::enumerate_required_extensions(display) else { return false };
    for &name in needed {
        // SAFETY: these are ash's own extension names.
        let name = unsafe { CStr::from_ptr(name) };
        if !device.gpu().owner.instance.has(name) {
            return false;
        }
    }
    device.context().abilities().enabled().has_extension(khr::swapchain::NAME)
}

fn is_srgb(format: vk::Format) -> bool {
    matches!(format, vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB)
}

fn no_handle(error: HandleError) -> Error {
    unsupported!(CannotPresent, "the window has no handle: {error}")
}

pub(super) fn cannot_present(device: &Device) -> Error {
    unsupported!(
        CannotPresent,
        "{} cannot present to this window; `ASHPIPE_DEVICE` chooses another device",
        device.name()
    )
}
