//! Drawing to a window.

use std::any::Any;
use std::ffi::CStr;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use ash::khr;
use ash::vk::{self, ImageUsageFlags as Usage, PipelineStageFlags2 as Stages};
use ashpipe_layout::FormatInfo;
use raw_window_handle::{HandleError, HasDisplayHandle, HasWindowHandle};

use crate::device::{Gpu, RawDevice};
use crate::error::{ensure, failed};
use crate::queue::{Handover, State};
use crate::resource::object::{Handle, Object};
use crate::{Commands, Device, Error, Image, Result};

const FRAMES_IN_FLIGHT: usize = 2;

struct Surface {
    raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    gpu: Arc<Gpu>,
    _window: Box<dyn Any + Send + Sync>,
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: each swapchain holds its surface, so they are all gone.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}

/// One `VkSwapchainKHR` with its semaphores. Its images hold it.
struct Chain {
    raw: vk::SwapchainKHR,
    /// One for each frame in flight, to acquire with, and then one for each image, to present with.
    semaphores: Vec<vk::Semaphore>,
    surface: Arc<Surface>,
}

impl Drop for Chain {
    fn drop(&mut self) {
        // SAFETY: a swapchain waits for its queue before it lets go of its chain.
        unsafe {
            self.surface.swapchains.destroy_swapchain(self.raw, None);
            self.semaphores
                .iter()
                .for_each(|&semaphore| self.surface.gpu.raw().destroy_semaphore(semaphore, None));
        }
    }
}

struct Current {
    chain: Arc<Chain>,
    images: Vec<Image>,
    /// The size that was asked for. The images have another if the window system insists.
    size: [u32; 2],
    /// Whether the window system turns the images, which it may call suboptimal for ever.
    is_turned: bool,
    is_stale: bool,
}

/// A window's surface and swapchain. It follows the window's size by itself.
pub struct Swapchain {
    current: Option<Current>,
    format: vk::SurfaceFormatKHR,
    present_mode: vk::PresentModeKHR,
    /// The submission that last waited for each acquire semaphore.
    submissions: [u64; FRAMES_IN_FLIGHT],
    frame: usize,
    surface: Arc<Surface>,
    device: Device,
}

impl Swapchain {
    /// Makes a surface for `window`, such as an `Arc` of winit's, and keeps the window alive.
    pub fn new(
        device: &Device,
        window: impl HasDisplayHandle + HasWindowHandle + Send + Sync + 'static,
    ) -> Result<Self> {
        // Boxed first, as its handles may point into it.
        let window = Box::new(window);
        let no_handle =
            |error: HandleError| Error::Unsupported(format!("the window has no handle: {error}"));
        let (display, handle) = (
            window.display_handle().map_err(no_handle)?.as_raw(),
            window.window_handle().map_err(no_handle)?.as_raw(),
        );
        let cannot_present = || {
            Error::Unsupported(format!(
                "{} cannot present to this window; `ASHPIPE_DEVICE` chooses another device",
                device.name()
            ))
        };
        let RawDevice { instance, physical_device, .. } = &*device.gpu().owner;
        let needed =
            ash_window::enumerate_required_extensions(display).map_err(|_| cannot_present())?;
        // SAFETY: these are ash's own extension names.
        let has_extensions =
            needed.iter().all(|&name| instance.has(unsafe { CStr::from_ptr(name) }));
        if !has_extensions
            || !device.context().abilities().enabled().has_extension(khr::swapchain::NAME)
        {
            return Err(cannot_present());
        }

        // SAFETY: the instance has the extensions, and the surface holds the window and the instance.
        let raw = unsafe {
            ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None)
        };
        let surface = Arc::new(Surface {
            raw: raw.map_err(failed("creating a surface"))?,
            functions: khr::surface::Instance::new(&instance.entry, &instance.raw),
            swapchains: khr::swapchain::Device::new(&instance.raw, device.raw()),
            gpu: device.gpu().clone(),
            _window: window,
        });
        // SAFETY: the surface and the physical device are this instance's, and formats are asked for
        // only if the one supports the other.
        let formats = unsafe {
            let Surface { functions, raw, .. } = &*surface;
            let is_supported = functions
                .get_physical_device_surface_support(*physical_device, device.queue_family(), *raw)
                .map_err(failed("vkGetPhysicalDeviceSurfaceSupportKHR"))?;
            if !is_supported {
                return Err(cannot_present());
            }
            functions
                .get_physical_device_surface_formats(*physical_device, *raw)
                .map_err(failed("vkGetPhysicalDeviceSurfaceFormatsKHR"))?
        };
        let is_srgb = |offered: &vk::SurfaceFormatKHR| {
            matches!(offered.format, vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB)
        };
        let format = formats
            .into_iter()
            .min_by_key(|offered| (offered.color_space, !is_srgb(offered)))
            .ok_or_else(cannot_present)?;
        let present_mode = vk::PresentModeKHR::FIFO;
        Ok(Self {
            current: None,
            format,
            present_mode,
            submissions: [0; FRAMES_IN_FLIGHT],
            frame: 0,
            surface,
            device: device.clone(),
        })
    }

    /// The format of its images, which is 8-bit sRGB where the window has that.
    pub fn format(&self) -> vk::Format {
        self.format.format
    }

    /// Sets how frames are shown. The default, `FIFO`, waits for the display's refresh.
    pub fn set_present_mode(&mut self, mode: vk::PresentModeKHR) -> Result {
        // SAFETY: the device supports the surface.
        let modes = unsafe {
            self.surface.functions.get_physical_device_surface_present_modes(
                self.device.physical_device(),
                self.surface.raw,
            )
        };
        let mut modes = modes.map_err(failed("vkGetPhysicalDeviceSurfacePresentModesKHR"))?;
        modes.retain(|&offered| offered <= vk::PresentModeKHR::FIFO_RELAXED);
        ensure!(
            modes.contains(&mode),
            "the window has the present modes {modes:?}, but not {mode:?}"
        );
        self.present_mode = mode;
        self.current.iter_mut().for_each(|current| current.is_stale = true);
        Ok(())
    }

    /// The surface's Vulkan handle.
    pub fn raw_surface(&self) -> vk::SurfaceKHR {
        self.surface.raw
    }

    /// The swapchain's Vulkan handle, which changes with the window's size. It is null at first.
    pub fn raw(&self) -> vk::SwapchainKHR {
        self.current.as_ref().map(|current| current.chain.raw).unwrap_or_default()
    }

    /// Has `record` fill the next image, then submits and shows it. `size` is the window's, in
    /// pixels. The image starts undefined, and serves for this frame only: in these commands, and
    /// in any that are submitted before `record` returns, which run before these.
    ///
    /// Returns `false`, without calling `record`, if there is nothing to draw to just now, as when
    /// the window is minimized.
    pub fn present(
        &mut self,
        size: [u32; 2],
        record: impl FnOnce(&mut Commands<'_>, &Image) -> Result,
    ) -> Result<bool> {
        let slot = self.frame % FRAMES_IN_FLIGHT;
        self.device.queue().wait(self.submissions[slot])?;
        let device = &self.device.clone();
        let index = device.queue().with_room(|| self.acquire(size, slot))?;
        let (Some(index), Some(current)) = (index, &mut self.current) else { return Ok(false) };
        let chain = &*current.chain;
        let functions = &self.surface.swapchains;
        let (image, finished) =
            (&current.images[index as usize], chain.semaphores[FRAMES_IN_FLIGHT + index as usize]);
        let object = &image.window().object;

        lend(object, chain.semaphores[slot]);
        let submitted = catch_unwind(AssertUnwindSafe(|| {
            let mut commands = Commands::new(device)?;
            record(&mut commands, image)?;
            let layout = vk::ImageLayout::PRESENT_SRC_KHR;
            // SAFETY: any queue has all commands, and a swapchain's image can be presented.
            unsafe {
                commands.prepare_image(image, Stages::ALL_COMMANDS, crate::Access::READ, layout)
            }?;
            commands.submit(Some(Handover { image: object, signal: Some(finished) }))
        }));
        if !matches!(submitted, Ok(Ok(_))) {
            // The acquire semaphore cannot be destroyed until it has been waited for. Should this
            // fail too, the first failure is the one to report.
            let handover = Handover { image: object, signal: None };
            let _ = Commands::new(device).and_then(|empty| empty.submit(Some(handover)));
            object.history.lock().is_withdrawn = true;
        }
        self.submissions[slot] = submitted.unwrap_or_else(|panic| resume_unwind(panic))?;
        self.frame += 1;

        let (waits, swapchains, indices) = ([finished], [chain.raw], [index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        current.is_stale = device.queue().with_room(|| {
            // SAFETY: the image is acquired, and the submission signals the semaphore once it is
            // ready. Running out of memory changes neither.
            match device.with_queue(|queue| unsafe { functions.queue_present(queue, &info) }) {
                Ok(is_suboptimal) => Ok(is_suboptimal && !current.is_turned),
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => Ok(true),
                Err(result) => Err(failed("vkQueuePresentKHR")(result)),
            }
        })?;
        Ok(true)
    }

    /// The index of the next image, which signals the semaphore of `slot` once it is ready.
    fn acquire(&mut self, size: [u32; 2], slot: usize) -> Result<Option<u32>> {
        if size.contains(&0) {
            return Ok(None);
        }
        // A program that draws only on demand would not ask again after a swapchain went out of date.
        for _ in 0..2 {
            let serves = |current: &Current| !current.is_stale && current.size == size;
            if !self.current.as_ref().is_some_and(serves) && !self.recreate(size)? {
                break;
            }
            let Some(Current { chain, is_stale, .. }) = &mut self.current else { break };
            // Should this frame not get shown, the acquired image goes with its swapchain.
            *is_stale = true;
            let (semaphore, fence) = (chain.semaphores[slot], vk::Fence::null());
            // SAFETY: the caller has waited for the semaphore's last use, and no image is acquired.
            match unsafe {
                self.surface.swapchains.acquire_next_image(chain.raw, u64::MAX, semaphore, fence)
            } {
                Ok((index, _)) => return Ok(Some(index)),
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {}
                Err(result) => return Err(failed("vkAcquireNextImageKHR")(result)),
            }
        }
        Ok(None)
    }

    /// Returns `false` if the window has no area.
    fn recreate(&mut self, size: [u32; 2]) -> Result<bool> {
        self.wait_for_queue()?;
        let (device, surface) = (&self.device, &self.surface);
        // SAFETY: the device supports the surface.
        let offered = unsafe {
            surface
                .functions
                .get_physical_device_surface_capabilities(device.physical_device(), surface.raw)
        };
        let offered = offered.map_err(failed("vkGetPhysicalDeviceSurfaceCapabilitiesKHR"))?;
        let (least, most) = (offered.min_image_extent, offered.max_image_extent);
        let extent = match offered.current_extent.width {
            u32::MAX => vk::Extent2D {
                width: size[0].max(least.width).min(most.width),
                height: size[1].max(least.height).min(most.height),
            },
            _ => offered.current_extent,
        };
        if extent.width == 0 || extent.height == 0 {
            return Ok(false);
        }

        // The old one is retired even if creation fails, and cannot be passed again.
        let old = self.current.take();
        let count = (offered.min_image_count + 1).min(if offered.max_image_count == 0 {
            u32::MAX
        } else {
            offered.max_image_count
        });
        // Any other transform would promise that the caller draws its frames turned.
        let transform = Some(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .filter(|&identity| offered.supported_transforms.contains(identity))
            .unwrap_or(offered.current_transform);
        let is_turned = transform != offered.current_transform;
        let alphas = offered.supported_composite_alpha.as_raw();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(count)
            .image_format(self.format.format)
            .image_color_space(self.format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(
                offered.supported_usage_flags
                    & (Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST),
            )
            .pre_transform(transform)
            // The lowest bit, which is `OPAQUE` if that is offered.
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alphas & alphas.wrapping_neg()))
            .present_mode(self.present_mode)
            .clipped(true)
            .old_swapchain(old.as_ref().map(|old| old.chain.raw).unwrap_or_default());
        // SAFETY: every choice is one that the surface offers.
        let raw = unsafe { surface.swapchains.create_swapchain(&info, None) }
            .map_err(failed("vkCreateSwapchainKHR"))?;
        let mut chain = Chain { raw, semaphores: Vec::new(), surface: surface.clone() };
        // SAFETY: the swapchain has just been made.
        let images = unsafe { surface.swapchains.get_swapchain_images(raw) }
            .map_err(failed("vkGetSwapchainImagesKHR"))?;
        for _ in 0..FRAMES_IN_FLIGHT + images.len() {
            // SAFETY: the default info is valid.
            let semaphore = unsafe { device.raw().create_semaphore(&Default::default(), None) };
            chain.semaphores.push(semaphore.map_err(failed("vkCreateSemaphore"))?);
        }

        let chain = Arc::new(chain);
        let images = images
            .into_iter()
            .map(|raw| lent_image(device, &chain, raw, &info))
            .collect::<Result<_>>()?;
        self.current = Some(Current { chain, images, size, is_turned, is_stale: false });
        Ok(true)
    }

    /// Waits for presenting, and then lets go of what the finished submissions hold.
    fn wait_for_queue(&self) -> Result {
        self.device.queue().wait_idle()?;
        self.device.wait_idle()
    }
}

fn lent_image(
    device: &Device,
    chain: &Arc<Chain>,
    raw: vk::Image,
    info: &vk::SwapchainCreateInfoKHR,
) -> Result<Image> {
    let format = FormatInfo::of(info.image_format);
    let format = format.ok_or_else(|| {
        Error::Unsupported(format!("the window has the unknown format {:?}", info.image_format))
    })?;
    let handle = Handle::Image { raw, aspects: vk::ImageAspectFlags::COLOR, levels: 1, layers: 1 };
    let object =
        Arc::new(Object::new(device.gpu(), handle, Some("swapchain"), Some(chain.clone())));
    let image_info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(info.image_usage);
    let features = device.gpu().format_features(info.image_format).0;
    Image::whole(device, object, raw, image_info, format, features, vk::ImageViewType::TYPE_2D)
}

/// Lets submissions use an image that has been acquired. Whichever is first waits for `acquired`.
fn lend(image: &Object, acquired: vk::Semaphore) {
    let mut history = image.history.lock();
    history.is_withdrawn = false;
    history.uses.acquired = Some(acquired);
    // Its first barrier must come after that wait, so the image must not count as idle.
    history.states[0] = State { writers: Stages::ALL_COMMANDS, ..State::default() };
    history.uses.last = u64::MAX;
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        if let Err(error) = self.wait_for_queue() {
            log::error!("{error}");
        }
    }
}

impl fmt::Debug for Swapchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Swapchain")
            .field("raw", &self.raw())
            .field("format", &self.format())
            .finish_non_exhaustive()
    }
}
