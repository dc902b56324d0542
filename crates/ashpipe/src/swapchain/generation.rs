//! One Vulkan swapchain. It cannot change its size or its present mode, so a window goes through
//! generations of them.

use std::sync::Arc;

use ash::vk::{self, ImageUsageFlags as Usage};

use super::surface::Surface;
use crate::error::failed;
use crate::resource::{Handle, Object, Purpose};
use crate::{Device, Image, Result};

/// A surface has this width if it takes its size from the swapchain, as on Wayland.
const SIZED_BY_SWAPCHAIN: u32 = u32::MAX;

/// One `VkSwapchainKHR` with its semaphores. Its images hold it.
pub(super) struct Generation {
    pub(super) raw: vk::SwapchainKHR,
    /// One for each frame in flight, as an image's index is known only after acquiring.
    pub(super) acquire_semaphores: Vec<vk::Semaphore>,
    /// One for each image, as only acquiring an image again shows that presenting has waited.
    pub(super) present_semaphores: Vec<vk::Semaphore>,
    surface: Arc<Surface>,
}

impl Generation {
    /// Creates a swapchain, and returns it with its images.
    ///
    /// # Safety
    ///
    /// `info` is valid for `surface`, which is `device`'s.
    pub(super) unsafe fn create(
        device: &Device,
        surface: &Arc<Surface>,
        info: &vk::SwapchainCreateInfoKHR,
        frames_in_flight: usize,
    ) -> Result<(Arc<Self>, Vec<Image>)> {
        // SAFETY: the caller's promise.
        let raw = unsafe { surface.swapchains.create_swapchain(info, None) }
            .map_err(failed("vkCreateSwapchainKHR"))?;
        // From here on, a failure destroys what has been made by dropping this.
        let mut generation = Self {
            raw,
            acquire_semaphores: Vec::new(),
            present_semaphores: Vec::new(),
            surface: surface.clone(),
        };
        // SAFETY: the swapchain has just been made.
        let raw_images = unsafe { surface.swapchains.get_swapchain_images(raw) }
            .map_err(failed("vkGetSwapchainImagesKHR"))?;
        for _ in 0..frames_in_flight {
            generation.acquire_semaphores.push(create_semaphore(device)?);
        }
        for _ in &raw_images {
            generation.present_semaphores.push(create_semaphore(device)?);
        }

        let generation = Arc::new(generation);
        let mut images = Vec::new();
        for raw in raw_images {
            images.push(wrap_image(device, &generation, raw, info)?);
        }
        Ok((generation, images))
    }
}

impl Drop for Generation {
    fn drop(&mut self) {
        // SAFETY: a swapchain waits for its queue before it lets go of a generation.
        unsafe {
            self.surface.swapchains.destroy_swapchain(self.raw, None);
            for &semaphore in self.acquire_semaphores.iter().chain(&self.present_semaphores) {
                self.surface.gpu.raw().destroy_semaphore(semaphore, None);
            }
        }
    }
}

fn create_semaphore(device: &Device) -> Result<vk::Semaphore> {
    // SAFETY: the default info is valid.
    unsafe { device.raw().create_semaphore(&Default::default(), None) }
        .map_err(failed("vkCreateSemaphore"))
}

/// Makes an [`Image`] of one of the images of `generation`, which was created with `info`.
fn wrap_image(
    device: &Device,
    generation: &Arc<Generation>,
    raw: vk::Image,
    info: &vk::SwapchainCreateInfoKHR,
) -> Result<Image> {
    // Vulkan defines a swapchain's images as if they had been created like this.
    let image_info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(info.image_usage);
    let handle = Handle::image(raw, &image_info, vk::ImageAspectFlags::COLOR);
    let mut object = Object::new(device.gpu(), handle, Some("swapchain"), Some(generation.clone()));
    object.uses.get_mut().is_withdrawn = true;
    let object = Arc::new(object);
    Image::whole(device, object, raw, image_info, Purpose::default(), vk::ImageViewType::TYPE_2D)
}

/// The choices for a window of `size` that follow from what its surface offers.
pub(super) fn choose_settings(
    offered: &vk::SurfaceCapabilitiesKHR,
    size: [u32; 2],
    frames_in_flight: usize,
) -> vk::SwapchainCreateInfoKHR<'static> {
    let mut extent = offered.current_extent;
    if extent.width == SIZED_BY_SWAPCHAIN {
        let least = offered.min_image_extent;
        let most = offered.max_image_extent;
        extent.width = size[0].max(least.width).min(most.width);
        extent.height = size[1].max(least.height).min(most.height);
    }

    // With only the least, acquiring would often wait for the window system to let go of one.
    let mut image_count = (offered.min_image_count + 1).max(frames_in_flight as u32);
    // A maximum of zero means that there is none.
    if offered.max_image_count != 0 {
        image_count = image_count.min(offered.max_image_count);
    }

    // Any other transform would promise that the caller draws its frames turned.
    let mut transform = vk::SurfaceTransformFlagsKHR::IDENTITY;
    if !offered.supported_transforms.contains(transform) {
        transform = offered.current_transform;
    }

    // The lowest bit, which is `OPAQUE` if that is offered.
    let alphas = offered.supported_composite_alpha.as_raw();
    let alpha = vk::CompositeAlphaFlagsKHR::from_raw(alphas & alphas.wrapping_neg());

    let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    vk::SwapchainCreateInfoKHR::default()
        .min_image_count(image_count)
        .image_extent(extent)
        .image_array_layers(1)
        .image_usage(offered.supported_usage_flags & usage)
        .pre_transform(transform)
        .composite_alpha(alpha)
        .clipped(true)
}
