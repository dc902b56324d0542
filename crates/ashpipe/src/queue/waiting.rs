//! Learning when submissions are done.

use std::sync::atomic::Ordering;
use std::time::Duration;

use ash::vk;
use ashpipe_layout::VulkanError;

use super::{Queue, Timeline, Work};
use crate::{Device, Result};

impl Queue {
    /// Waits for submission `serial`, or for the last if there is no such one yet.
    pub(crate) fn wait(&self, serial: u64) -> Result {
        self.wait_at_most(serial, Duration::MAX).map(drop)
    }

    /// Like [`wait`](Self::wait). Returns `false` if the time is up first.
    pub(crate) fn wait_at_most(&self, serial: u64, limit: Duration) -> Result<bool> {
        let nanoseconds = limit.as_nanos().try_into().unwrap_or(u64::MAX);
        self.with_room(|| self.try_wait(serial, nanoseconds))
    }

    /// Waits for submissions one by one, until `find` finds something or none is left.
    pub(crate) fn wait_until<T>(
        &self,
        mut find: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        // What other threads submit from now on is not waited for, or there might be no end to it.
        let last = self.submitted();
        loop {
            let completed = self.completed();
            let found = find()?;
            if found.is_some() || completed >= last {
                return Ok(found);
            }
            self.wait(completed + 1)?;
        }
    }

    /// The number of the last submission.
    fn submitted(&self) -> u64 {
        let timeline = self.timeline.lock();
        self.completed() + timeline.in_flight.len() as u64
    }

    /// Waits for the queue itself, and so also for what has no fence of ours, such as presenting.
    pub(crate) fn wait_idle(&self) -> Result {
        self.with_room(|| {
            // SAFETY: `with_raw` gives us the queue. If the device is lost, its work counts as done.
            let waited = self.with_raw(|raw| unsafe { self.gpu.raw().queue_wait_idle(raw) });
            Ok(waited.map_err(VulkanError::of("vkQueueWaitIdle"))?)
        })
    }

    pub(super) fn try_wait(&self, serial: u64, nanoseconds: u64) -> Result<bool> {
        let timeline = self.timeline()?;
        let pending = serial.saturating_sub(self.completed()).min(timeline.in_flight.len() as u64);
        if pending == 0 {
            return Ok(true);
        }
        let serial = self.completed() + pending;
        let fence = timeline.in_flight[pending as usize - 1].fence.clone();
        // Other threads must be able to record and submit while this one waits.
        drop(timeline);

        // SAFETY: the fence was submitted, and is not reset while we hold it.
        match unsafe { self.gpu.raw().wait_for_fences(&[fence.raw], true, nanoseconds) } {
            Err(vk::Result::TIMEOUT) => return Ok(false),
            waited => waited.map_err(VulkanError::of("vkWaitForFences"))?,
        }
        // A fence that is still shared when it is retired cannot be reused.
        drop(fence);

        // Another thread may have retired some of them meanwhile.
        let timeline = &mut *self.timeline.lock();
        while self.completed() < serial {
            // SAFETY: a fence covers all that was submitted before it.
            unsafe { self.retire_oldest(timeline) };
        }
        Ok(true)
    }

    /// Retires what is done, and returns how many submissions are not.
    pub(crate) fn poll(&self) -> Result<usize> {
        let timeline = &mut *self.timeline()?;
        while let Some(oldest) = timeline.in_flight.front() {
            // SAFETY: the fence is alive, and the lock keeps it from being reset.
            let is_done = unsafe { self.gpu.raw().get_fence_status(oldest.fence.raw) }
                .map_err(VulkanError::of("vkGetFenceStatus"))?;
            if !is_done {
                break;
            }
            // SAFETY: its fence is signalled.
            unsafe { self.retire_oldest(timeline) };
        }
        Ok(timeline.in_flight.len())
    }

    /// # Safety
    ///
    /// The GPU is done with the oldest submission.
    unsafe fn retire_oldest(&self, timeline: &mut Timeline) {
        if let Some(mut flight) = timeline.in_flight.pop_front() {
            // SAFETY: the caller's promise.
            let work = unsafe { flight.land(self.completed() + 1) };
            // SAFETY: the caller's promise.
            if unsafe { flight.recycle() } {
                timeline.idle_flights.put(flight, timeline.recordings);
            }
            if let Work::Once(record) = work {
                // SAFETY: the caller's promise.
                unsafe { timeline.shelve(record) };
            }
        }
        // This comes last, so that whoever sees it also finds what the submission has given back.
        self.completed.fetch_add(1, Ordering::Release);
    }
}

/// A handle to commands that have been submitted. Dropping it does not wait for them.
///
/// # Examples
///
/// ```no_run
/// # fn f(device: &ashpipe::Device, buffer: &ashpipe::Buffer) -> ashpipe::Result {
/// let submission = device.submit(|cmd| cmd.fill(buffer, 0))?;
/// // The host is free to do other work here.
/// submission.wait()
/// # }
/// ```
#[doc(alias = "VkFence")]
#[derive(Clone, Debug)]
pub struct Submission {
    device: Device,
    serial: u64,
}

impl Submission {
    pub(crate) fn new(device: &Device, serial: u64) -> Self {
        Self { device: device.clone(), serial }
    }

    /// Waits until the commands are done.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors).
    #[doc(alias = "vkWaitForFences")]
    pub fn wait(&self) -> Result {
        self.device.queue().wait(self.serial)
    }

    /// Waits until the commands are done, but no longer than `limit`. Returns whether they are.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors). Running out of time is no error.
    pub fn wait_timeout(&self, limit: Duration) -> Result<bool> {
        self.device.queue().wait_at_most(self.serial, limit)
    }

    /// Returns whether the commands are done. It never blocks on the GPU.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors).
    #[doc(alias = "vkGetFenceStatus")]
    pub fn is_done(&self) -> Result<bool> {
        self.device.queue().poll()?;
        Ok(self.device.queue().completed() >= self.serial)
    }
}
