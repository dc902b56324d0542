//! Drawing to a window.

mod generation;
mod surface;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags2 as Stages};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use self::generation::{Generation, choose_settings};
use self::surface::{Surface, cannot_present};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{ensure, failed};
use crate::queue::Handover;
use crate::resource::Object;
use crate::track::Past;
use crate::{Commands, Device, Image, Result};

const USUAL_FRAMES_IN_FLIGHT: usize = 2;
const MOST_FRAMES_IN_FLIGHT: usize = 8;

/// A program that draws only on demand would not ask again after a swapchain went out of date, so
/// acquiring is tried once more, with a new one.
const ACQUIRE_ATTEMPTS: usize = 2;

/// The generation that frames are drawn to.
struct Current {
    generation: Arc<Generation>,
    images: Vec<Image>,
    /// The size that was asked for. The images have another if the window system insists.
    size: [u32; 2],
    /// Whether the window system turns the images, which it may call suboptimal for ever.
    is_turned: bool,
    /// Whether the next frame needs a new generation.
    is_stale: bool,
}

/// A window's surface and swapchain. The swapchain is recreated when the window's size changes, or
/// it goes out of date.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Swapchain, Target};
/// # fn redraw(swapchain: &mut Swapchain, window_size: [u32; 2]) -> ashpipe::Result {
/// swapchain.present(window_size, |cmd, image| {
///     cmd.render(&[Target::clear(image, [0.1, 0.2, 0.3, 1.0])], |pass| Ok(()))
/// })?;
/// # Ok(()) }
/// ```
#[doc(alias("VkSwapchainKHR", "VkSurfaceKHR"))]
pub struct Swapchain {
    current: Option<Current>,
    format: vk::SurfaceFormatKHR,
    present_mode: vk::PresentModeKHR,
    /// For each frame in flight, the submission that last waited for its acquire semaphore.
    submissions: Vec<u64>,
    /// Which of those is next.
    slot: usize,
    surface: Arc<Surface>,
    device: Device,
}

impl Swapchain {
    /// Creates a surface for `window`, such as an `Arc` of winit's, and keeps the window alive. The
    /// first frame creates the swapchain.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::CannotPresent`] if the window has no handle, or the device lacks the
    /// extensions, the queue or a format to present to it. It can also fail [as the device
    /// can](crate::Device#errors).
    pub fn new(
        device: &Device,
        window: impl HasDisplayHandle + HasWindowHandle + Send + Sync + 'static,
    ) -> Result<Self> {
        let surface = Arc::new(Surface::new(device, window)?);
        let Some(format) = surface.choose_format()? else {
            return Err(cannot_present(device));
        };
        Ok(Self {
            current: None,
            format,
            // This is the only mode that every surface has.
            present_mode: vk::PresentModeKHR::FIFO,
            submissions: vec![0; USUAL_FRAMES_IN_FLIGHT],
            slot: 0,
            surface,
            device: device.clone(),
        })
    }

    /// Returns the format of the images. At first that is 8-bit sRGB, where the window has it.
    #[doc(alias = "imageFormat")]
    pub fn format(&self) -> vk::Format {
        self.format.format
    }

    /// Returns the colour space in which the display reads the images.
    #[doc(alias = "imageColorSpace")]
    pub fn color_space(&self) -> vk::ColorSpaceKHR {
        self.format.color_space
    }

    /// Returns each format and colour space that the window offers at present.
    ///
    /// HDR ones, such as `HDR10_ST2084_EXT` and `EXTENDED_SRGB_LINEAR_EXT`, are among them where
    /// the display is set up for that.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::Vulkan`] if the surface is lost. It can also fail [as the device
    /// can](crate::Device#errors).
    #[doc(alias = "vkGetPhysicalDeviceSurfaceFormatsKHR")]
    pub fn formats(&self) -> Result<Vec<vk::SurfaceFormatKHR>> {
        self.surface.formats()
    }

    /// Sets `imageFormat` and `imageColorSpace`, from the next frame on. The default is 8-bit sRGB,
    /// where the window has it.
    ///
    /// Pipelines must be built for the format, and shaders must write values of the colour space.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnsupportedFormat`] if `format` is not one of the [`formats`](Self::formats).
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias("imageFormat", "imageColorSpace"))]
    pub fn set_format(&mut self, format: vk::SurfaceFormatKHR) -> Result {
        let offered = self.formats()?;
        let pair = |format: &vk::SurfaceFormatKHR| (format.format, format.color_space);
        ensure!(
            offered.contains(&format),
            UnsupportedFormat,
            "the window has the formats {:?}, but not {:?}; pick one of `Swapchain::formats`",
            offered.iter().map(pair).collect::<Vec<_>>(),
            pair(&format)
        );
        self.format = format;
        self.make_stale();
        Ok(())
    }

    /// Returns how many frames the host may have submitted that the GPU has not finished.
    pub fn frames_in_flight(&self) -> usize {
        self.submissions.len()
    }

    /// Sets how many frames may be in flight, after waiting for those that are. The default is 2.
    ///
    /// With fewer, the host and the GPU take turns. Each further one adds a frame of delay.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] unless `count` is from 1 to 8. It can also fail [as the device
    /// can](crate::Device#errors).
    pub fn set_frames_in_flight(&mut self, count: usize) -> Result {
        ensure!(
            (1..=MOST_FRAMES_IN_FLIGHT).contains(&count),
            OutOfRange,
            "there can be 1 to {MOST_FRAMES_IN_FLIGHT} frames in flight, not {count}"
        );
        self.device.queue().wait(self.submissions.iter().copied().max().unwrap_or(0))?;
        self.submissions = vec![0; count];
        self.slot = 0;
        self.make_stale();
        Ok(())
    }

    /// Returns which of the [frames in flight](Self::frames_in_flight) the next one is, from 0.
    ///
    /// By the time that [`present`](Self::present) calls its closure, the last frame with this
    /// number is done, so data that is kept for each number can be written without waiting.
    pub fn next_frame(&self) -> usize {
        self.slot
    }

    fn make_stale(&mut self) {
        if let Some(current) = &mut self.current {
            current.is_stale = true;
        }
    }

    /// Sets `presentMode`, from the next frame on. The default, `FIFO`, waits for the display's
    /// refresh.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::CannotPresent`] if the window does not offer `mode`, or it belongs to a further
    /// extension. It can also fail [as the device can](crate::Device#errors).
    #[doc(alias("presentMode", "vsync"))]
    pub fn set_present_mode(&mut self, mode: vk::PresentModeKHR) -> Result {
        let modes = self.surface.present_modes()?;
        ensure!(
            modes.contains(&mode),
            CannotPresent,
            "the window has the present modes {modes:?}, but not {mode:?}"
        );
        self.present_mode = mode;
        self.make_stale();
        Ok(())
    }

    /// Returns the `VkSurfaceKHR`.
    pub fn raw_surface(&self) -> vk::SurfaceKHR {
        self.surface.raw
    }

    /// Returns the `VkSwapchainKHR`, which changes with the window's size. It is null before the
    /// first frame.
    pub fn raw(&self) -> vk::SwapchainKHR {
        match &self.current {
            Some(current) => current.generation.raw,
            None => vk::SwapchainKHR::null(),
        }
    }

    /// Acquires the next image, calls `record` to fill it, and then submits and presents it. `size`
    /// is the window's, in pixels.
    ///
    /// Returns `false`, without calling `record`, if there is nothing to draw to just now, as when
    /// the window is minimized.
    ///
    /// The image starts undefined, and serves for this frame only: in these commands, and in any
    /// that are submitted before `record` returns, which run before these.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails, or [`ErrorCode::Vulkan`] if the surface is
    /// lost. It can also fail [as a submission can](crate::Device::submit).
    #[doc(alias("vkAcquireNextImageKHR", "vkQueuePresentKHR"))]
    pub fn present(
        &mut self,
        size: [u32; 2],
        record: impl FnOnce(&mut Commands<'_>, &Image) -> Result,
    ) -> Result<bool> {
        let slot = self.slot;
        // The slot's semaphore can be signalled again only once the last wait for it is over.
        self.device.queue().wait(self.submissions[slot])?;
        let device = &self.device.clone();
        let Some(index) = device.queue().with_room(|| self.acquire(size, slot))? else {
            return Ok(false);
        };
        let Some(current) = &mut self.current else { return Ok(false) };
        let image = &current.images[index as usize];
        let acquired = current.generation.acquire_semaphores[slot];
        let finished = current.generation.present_semaphores[index as usize];

        self.submissions[slot] = submit_frame(device, image, acquired, finished, record)?;
        self.slot = (slot + 1) % self.submissions.len();

        let functions = &self.surface.swapchains;
        let waits = [finished];
        let swapchains = [current.generation.raw];
        let indices = [index];
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        current.is_stale = device.queue().with_room(|| {
            // SAFETY: the image is acquired, and the submission signals the semaphore once it is
            // ready. Running out of memory changes neither.
            match device.queue().with_raw(|queue| unsafe { functions.queue_present(queue, &info) })
            {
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
        for _ in 0..ACQUIRE_ATTEMPTS {
            let is_usable = match &self.current {
                Some(current) => !current.is_stale && current.size == size,
                None => false,
            };
            if !is_usable && !self.recreate(size)? {
                break;
            }
            let Some(current) = &mut self.current else { break };
            // Should this frame not get shown, the acquired image goes with its swapchain.
            current.is_stale = true;
            let raw = current.generation.raw;
            let semaphore = current.generation.acquire_semaphores[slot];
            let functions = &self.surface.swapchains;
            // SAFETY: the caller has waited for the semaphore's last use, and no image is acquired.
            let acquired = unsafe {
                functions.acquire_next_image(raw, u64::MAX, semaphore, vk::Fence::null())
            };
            match acquired {
                // A suboptimal image can still be shown, and presenting it says so again.
                Ok((index, _)) => return Ok(Some(index)),
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {}
                Err(result) => return Err(failed("vkAcquireNextImageKHR")(result)),
            }
        }
        Ok(None)
    }

    /// Replaces the current generation. Returns `false` if the window has no area.
    fn recreate(&mut self, size: [u32; 2]) -> Result<bool> {
        // The old generation is destroyed below, so nothing may still be using it.
        self.wait_for_queue()?;
        let offered = self.surface.capabilities()?;
        let settings = choose_settings(&offered, size, self.frames_in_flight());
        if settings.image_extent.width == 0 || settings.image_extent.height == 0 {
            return Ok(false);
        }

        let info = settings
            .surface(self.surface.raw)
            .image_format(self.format.format)
            .image_color_space(self.format.color_space)
            .present_mode(self.present_mode)
            .old_swapchain(self.raw());
        // The old one is retired even if creation fails, and cannot be passed again. It must only
        // outlive the call.
        let _old = self.current.take();
        // SAFETY: every choice is one that the surface offers, and the old swapchain is alive.
        let (generation, images) = unsafe {
            Generation::create(&self.device, &self.surface, &info, self.frames_in_flight())
        }?;
        let is_turned = info.pre_transform != offered.current_transform;
        self.current = Some(Current { generation, images, size, is_turned, is_stale: false });
        Ok(true)
    }

    /// Waits for presenting, and then lets go of what the finished submissions hold.
    fn wait_for_queue(&self) -> Result {
        self.device.queue().wait_idle()?;
        self.device.wait_idle()
    }
}

/// Has `record` fill an acquired image, and submits that between the two semaphores. Returns the
/// number of the submission.
fn submit_frame(
    device: &Device,
    image: &Image,
    acquired: vk::Semaphore,
    finished: vk::Semaphore,
    record: impl FnOnce(&mut Commands<'_>, &Image) -> Result,
) -> Result<u64> {
    let object = &image.view_info().object;
    lend(object, acquired);
    // The image must be taken back even if `record` panics.
    let submitted = catch_unwind(AssertUnwindSafe(|| {
        let mut commands = Commands::new(device, false)?;
        record(&mut commands, image)?;
        let layout = vk::ImageLayout::PRESENT_SRC_KHR;
        // SAFETY: any queue has all commands, and a swapchain's image can be presented.
        unsafe {
            commands.prepare_image(image, Stages::ALL_COMMANDS, crate::Access::READ, layout)
        }?;
        commands.submit(Some(Handover { image: object, signal: Some(finished) }))
    }));
    match submitted {
        Ok(Ok(serial)) => Ok(serial),
        Ok(Err(error)) => {
            withdraw(device, object);
            Err(error)
        }
        Err(panic) => {
            withdraw(device, object);
            resume_unwind(panic)
        }
    }
}

/// Lets submissions use an image that has been acquired. Whichever is first waits for `acquired`.
fn lend(image: &Object, acquired: vk::Semaphore) {
    let mut uses = image.uses.lock();
    uses.is_withdrawn = false;
    uses.acquired = Some(acquired);
    // Its first barrier must come after that wait, so the image must not count as idle.
    let writers = Stages::ALL_COMMANDS;
    uses.history
        .set(0..1, Past { writers, last_write: u64::MAX, last_use: u64::MAX, ..Past::default() });
}

/// Undoes [`lend`], for an image that will not be shown.
fn withdraw(device: &Device, image: &Arc<Object>) {
    // The acquire semaphore cannot be destroyed until it has been waited for. Should this fail too,
    // the first failure is the one to report.
    if let Ok(empty) = Commands::new(device, false) {
        let _ = empty.submit(Some(Handover { image, signal: None }));
    }
    image.uses.lock().is_withdrawn = true;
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
