//! Sharing resources with other code, and ordering submissions with its work.

use std::sync::Arc;

use ash::vk::{self, ImageLayout as Layout};
use ashpipe_pipeline::Feature;

#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::queue::{Crossing, Semaphore};
use crate::resource::Object;
use crate::{Buffer, Commands, Image, Result};

/// These share work and resources with code that uses Vulkan directly. Each applies to the whole
/// submission, wherever in the recording it is called. If the recording fails, none has any effect.
impl Commands<'_> {
    /// Makes this submission, and all later ones, wait for `semaphore`: until it has `value` if it
    /// is a timeline, or with `None` until it is signalled.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::InvalidArgument`] in a [`CommandList`](crate::CommandList).
    /// - [`ErrorCode::MissingFeature`] if there is a `value`, without `timelineSemaphore`.
    ///
    /// # Safety
    ///
    /// The semaphore is the device's, is of that type, and lives until the submission is done. A
    /// value is within `maxTimelineSemaphoreValueDifference` of its others. If it is binary,
    /// nothing else waits for the same signal.
    ///
    /// Its signal, and all that this depends on, has been submitted by the time that this queue
    /// next presents, or submits a wait for a binary semaphore, as this may be.
    #[doc(alias = "pWaitSemaphoreInfos")]
    pub unsafe fn wait_for(&mut self, semaphore: vk::Semaphore, value: Option<u64>) -> Result {
        let semaphore = self.checked_semaphore(semaphore, value)?;
        self.record.waits.push(semaphore);
        Ok(())
    }

    /// Signals `semaphore` once this submission and all earlier ones are done: with `value` if it
    /// is a timeline, or with `None` as a binary semaphore.
    ///
    /// # Errors
    ///
    /// It fails as [`wait_for`](Self::wait_for) does.
    ///
    /// # Safety
    ///
    /// The semaphore is the device's, is of that type, and lives until the submission is done. By
    /// then it is unsignalled, or is below `value` by no more than
    /// `maxTimelineSemaphoreValueDifference`.
    #[doc(alias = "pSignalSemaphoreInfos")]
    pub unsafe fn signal(&mut self, semaphore: vk::Semaphore, value: Option<u64>) -> Result {
        let semaphore = self.checked_semaphore(semaphore, value)?;
        self.record.signals.push(semaphore);
        Ok(())
    }

    /// Takes all of an image over from other code, which has left it in `layout`, before any of the
    /// submission's commands. With `UNDEFINED`, its contents are dropped. Unless it is imported, an
    /// earlier submission must have [released](Self::release_image) it.
    ///
    /// `from` is the queue family that has released it, which may be `QUEUE_FAMILY_EXTERNAL`, with
    /// `layout` as both the old and the new layout of its barrier. `None` transfers no ownership.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::WrongOwner`] if the submission acquires it twice. Submitting returns that
    ///   too, if the image is not imported and has not been released.
    /// - [`ErrorCode::OutOfRange`] if the device has no family `from`.
    /// - [`ErrorCode::InvalidArgument`] if `layout` is `PREINITIALIZED`.
    /// - [`ErrorCode::WrongDevice`] if the image is another device's.
    ///
    /// # Safety
    ///
    /// That is true, and the image is no swapchain's. The other code's work is on this queue and
    /// submitted by then, or is done, or is [waited for](Self::wait_for).
    pub unsafe fn acquire_image(
        &mut self,
        image: &Image,
        layout: vk::ImageLayout,
        from: Option<u32>,
    ) -> Result {
        self.acquire(&image.view_info().object, layout, from)
    }

    /// Hands all of an image to other code, in `layout`, after all the submission's commands. Later
    /// ones that use it are refused, until it is [acquired](Self::acquire_image) again.
    ///
    /// `to` is the queue family that will acquire it, with `layout` as both the old and the new
    /// layout of its barrier. `None` transfers no ownership.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::WrongOwner`] if the submission releases it twice.
    /// - [`ErrorCode::OutOfRange`] if the device has no family `to`.
    /// - [`ErrorCode::InvalidArgument`] if `layout` is `UNDEFINED` or `PREINITIALIZED`.
    /// - [`ErrorCode::WrongDevice`] if the image is another device's.
    ///
    /// # Safety
    ///
    /// The image is no swapchain's, and its usage and the device allow `layout`. The other code's
    /// work is submitted later to this queue, or waits for this submission.
    pub unsafe fn release_image(
        &mut self,
        image: &Image,
        layout: vk::ImageLayout,
        to: Option<u32>,
    ) -> Result {
        let object = &image.view_info().object;
        ensure!(
            layout != Layout::UNDEFINED,
            InvalidArgument,
            "{object} cannot be released in the layout UNDEFINED; give `release_image` the layout \
             that the other code needs"
        );
        self.release(object, layout, to)
    }

    /// Takes all of a buffer over from other code, as [`acquire_image`](Self::acquire_image) does
    /// an image.
    ///
    /// # Errors
    ///
    /// It fails as [`acquire_image`](Self::acquire_image) does, but has no layout.
    ///
    /// # Safety
    ///
    /// The same as for [`acquire_image`](Self::acquire_image).
    pub unsafe fn acquire_buffer(&mut self, buffer: &Buffer, from: Option<u32>) -> Result {
        self.acquire(&buffer.object, Layout::UNDEFINED, from)
    }

    /// Hands all of a buffer to other code, as [`release_image`](Self::release_image) does an
    /// image.
    ///
    /// # Errors
    ///
    /// It fails as [`release_image`](Self::release_image) does, but has no layout.
    ///
    /// # Safety
    ///
    /// The same as for [`release_image`](Self::release_image).
    pub unsafe fn release_buffer(&mut self, buffer: &Buffer, to: Option<u32>) -> Result {
        self.release(&buffer.object, Layout::UNDEFINED, to)
    }

    fn checked_semaphore(&self, raw: vk::Semaphore, value: Option<u64>) -> Result<Semaphore> {
        ensure!(
            !self.is_reusable,
            InvalidArgument,
            "a command list cannot have semaphores, as each of its submissions would need its \
             own; give them to a `submit` before it or after it"
        );
        if value.is_some() {
            self.device.require(Feature::TIMELINE_SEMAPHORE, "a semaphore with a value")?;
        }
        Ok(Semaphore { raw, value })
    }

    fn acquire(&mut self, object: &Arc<Object>, layout: Layout, from: Option<u32>) -> Result {
        let crossing = self.crossing(object, layout, from)?;
        let arrivals = &mut self.record.resources.arrivals;
        let is_new = arrivals.iter().all(|earlier| earlier.resource != crossing.resource);
        ensure!(is_new, WrongOwner, "{object} is acquired twice in one submission");
        arrivals.push(crossing);
        Ok(())
    }

    fn release(&mut self, object: &Arc<Object>, layout: Layout, to: Option<u32>) -> Result {
        let crossing = self.crossing(object, layout, to)?;
        let departures = &mut self.record.resources.departures;
        let is_new = departures.iter().all(|earlier| earlier.resource != crossing.resource);
        ensure!(is_new, WrongOwner, "{object} is released twice in one submission");
        departures.push(crossing);
        Ok(())
    }

    fn crossing(
        &mut self,
        object: &Arc<Object>,
        layout: Layout,
        family: Option<u32>,
    ) -> Result<Crossing> {
        ensure!(
            layout != Layout::PREINITIALIZED,
            InvalidArgument,
            "{object} cannot be handed over as PREINITIALIZED"
        );
        let family = family.filter(|&family| family != self.device.queue_family());
        if let Some(family) = family {
            let count = self.device.gpu().queue_families.len();
            let has_foreign = self
                .device
                .context()
                .abilities()
                .enabled()
                .has_extension(ash::ext::queue_family_foreign::NAME);
            let is_outside = family == vk::QUEUE_FAMILY_EXTERNAL
                || (family == vk::QUEUE_FAMILY_FOREIGN_EXT && has_foreign);
            ensure!(
                (family as usize) < count || is_outside,
                OutOfRange,
                "{object} cannot be shared with queue family {family}: the device has {count}"
            );
        }
        Ok(Crossing { resource: self.record.resources.index(object)?, layout, family })
    }
}
