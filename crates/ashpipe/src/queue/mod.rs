//! Submitting recordings, and learning when they are done.

mod hazards;
mod sets;
mod submission;
mod tracker;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use ashpipe_layout::VulkanError;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

pub(crate) use self::hazards::{Barriers, Need, State};
pub(crate) use self::submission::SubmissionState;
pub(crate) use self::tracker::{Region, Tracker};
use crate::device::Gpu;
use crate::resource::Object;
use crate::{Device, Error, Result};

/// A host that submits faster than the GPU runs would otherwise pile up memory without end.
const MAX_IN_FLIGHT: usize = 16;

/// The last submission that may use a swapchain's image before it is acquired again.
#[derive(Clone, Copy)]
pub(crate) struct Handover<'a> {
    pub(crate) image: &'a Arc<Object>,
    /// What presenting waits for. `None` if the image will not be shown.
    pub(crate) signal: Option<vk::Semaphore>,
}

/// The device's own queue, and its submissions. Its locks are taken in the order of its fields.
pub(crate) struct Queue {
    /// Presenting can hold this for a whole frame, so nothing but submitting may need it.
    raw: Mutex<vk::Queue>,
    timeline: Mutex<Timeline>,
    /// Submissions are numbered from 1. All up to this one are known to be done.
    completed: AtomicU64,
    pub(crate) family: u32,
    pub(crate) flags: vk::QueueFlags,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
struct Timeline {
    /// The submissions after the completed one.
    in_flight: VecDeque<Box<SubmissionState>>,
    /// Those that are done, and ready to record into again.
    #[allow(clippy::vec_box, reason = "they are large, and move in and out of here")]
    idle: Vec<Box<SubmissionState>>,
    /// A submission failed, and nobody can tell how much of it ran.
    is_lost: bool,
}

impl Queue {
    pub(crate) fn new(gpu: Arc<Gpu>, raw: vk::Queue, family: u32, flags: vk::QueueFlags) -> Self {
        Self {
            raw: Mutex::new(raw),
            timeline: Mutex::default(),
            completed: AtomicU64::new(0),
            family,
            flags,
            gpu,
        }
    }

    pub(crate) fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    /// The number of the last submission.
    fn submitted(&self) -> u64 {
        let timeline = self.timeline.lock();
        self.completed() + timeline.in_flight.len() as u64
    }

    pub(crate) fn with_raw<T>(&self, then: impl FnOnce(vk::Queue) -> T) -> T {
        then(*self.raw.lock())
    }

    /// Locks the timeline, unless the device is lost.
    fn timeline(&self) -> Result<MutexGuard<'_, Timeline>> {
        let timeline = self.timeline.lock();
        if timeline.is_lost { Err(Error::DeviceLost) } else { Ok(timeline) }
    }

    /// Runs `attempt`. While that is out of memory, frees what submissions hold and tries again:
    /// first those that are done, and then the rest, by waiting for them.
    ///
    /// The caller holds no lock of the queue's, the pools' or a resource's.
    #[inline]
    pub(crate) fn with_room<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        for may_wait in [false, true] {
            match attempt() {
                Err(Error::OutOfMemory(_)) => self.make_room(may_wait)?,
                outcome => return outcome,
            }
        }
        attempt()
    }

    #[cold]
    fn make_room(&self, may_wait: bool) -> Result {
        let retired = if may_wait { self.try_wait(u64::MAX) } else { self.poll().map(drop) };
        // Retiring only makes command pools and descriptor pools idle. This frees their memory.
        self.timeline.lock().idle.clear();
        self.gpu.set_pools.lock().release_idle();
        match retired {
            // The caller's own attempt will say so, if it lasts.
            Err(Error::OutOfMemory(_)) => Ok(()),
            retired => retired,
        }
    }

    /// An empty submission to record into. If too many are in flight, this waits for the oldest.
    pub(crate) fn start_submission(&self) -> Result<Box<SubmissionState>> {
        self.with_room(|| {
            if self.poll()? >= MAX_IN_FLIGHT {
                self.try_wait(self.completed() + 1)?;
            }
            // The lock is let go at once, and not held while a new one is made.
            let idle = self.timeline.lock().idle.pop();
            match idle {
                Some(submission) => Ok(submission),
                None => Ok(SubmissionState::new(&self.gpu, self.family)?),
            }
        })
    }

    /// Takes back a submission whose recording was given up.
    pub(crate) fn discard(&self, mut submission: Box<SubmissionState>) {
        // SAFETY: it was not submitted. One that cannot be recycled is dropped instead.
        if unsafe { submission.recycle() }.is_ok() {
            self.timeline.lock().idle.push(submission);
        }
    }

    /// Submits a recording whose command buffers have ended, and returns its number.
    pub(crate) fn submit(
        &self,
        mut submission: Box<SubmissionState>,
        handover: Option<Handover>,
    ) -> Result<u64> {
        let mut signal = None;
        if let Some(handover) = handover {
            // Even if no command uses the image, its acquire semaphore must be waited for.
            submission.tracker.index(&self.gpu, handover.image)?;
            signal = handover.signal;
        }
        let mut timeline = self.with_room(|| self.try_submit(&mut submission, signal))?;
        // Under the lock, so that no other thread's submission can follow with the image.
        if let Some(handover) = handover {
            handover.image.history.lock().is_withdrawn = true;
        }
        timeline.in_flight.push_back(submission);
        Ok(self.completed() + timeline.in_flight.len() as u64)
    }

    /// Returns the timeline, to which the caller must add the submission. After a failure, it and
    /// its resources are as they were.
    fn try_submit(
        &self,
        submission: &mut SubmissionState,
        signal: Option<vk::Semaphore>,
    ) -> Result<MutexGuard<'_, Timeline>> {
        let raw = self.raw.lock();
        let mut timeline = self.timeline()?;
        submission.tracker.check()?;
        // The histories change first, as they are what keeps the host off mapped memory.
        let serial = self.completed() + timeline.in_flight.len() as u64 + 1;
        submission.tracker.submit(serial, self.completed(), &mut submission.barriers);
        let Err(failure) = self.send(*raw, submission, signal) else { return Ok(timeline) };

        submission.tracker.take_back();
        submission.barriers = Barriers::default();
        // Only after running out of memory does Vulkan promise that nothing has happened.
        if let error @ Error::OutOfMemory(_) = failure.into() {
            return Err(error);
        }
        log::error!("{failure}");
        timeline.is_lost = true;
        // SAFETY: the lock gives us the queue. The submission is about to go, and may be running.
        let _ = unsafe { self.gpu.raw().queue_wait_idle(*raw) };
        Err(Error::DeviceLost)
    }

    /// Submits the recording, behind its barriers against earlier submissions.
    fn send(
        &self,
        raw: vk::Queue,
        submission: &mut SubmissionState,
        signal: Option<vk::Semaphore>,
    ) -> Result<(), VulkanError> {
        let mut buffers = SmallVec::<[_; 8]>::new();
        if let Some(prologue) = submission.prologue()? {
            buffers.push(prologue);
        }
        buffers.extend_from_slice(&submission.recorded);
        let waits: SmallVec<[_; 1]> = submission.tracker.acquired().collect();
        let stages =
            SmallVec::<[_; 1]>::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.len());
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&buffers)
            .signal_semaphores(signal.as_slice());
        // SAFETY: the caller has locked the queue, the fence is unsignalled, and the submission,
        // which holds all that the commands use, is kept until that fence is signalled.
        unsafe { self.gpu.raw().queue_submit(raw, &[info], submission.fence.raw) }
            .map_err(VulkanError::of("vkQueueSubmit"))
    }

    /// Waits for submission `serial`, or for the last if there is no such one yet.
    pub(crate) fn wait(&self, serial: u64) -> Result {
        self.with_room(|| self.try_wait(serial))
    }

    /// Waits for the queue itself, and so also for what has no fence of ours, such as presenting.
    pub(crate) fn wait_idle(&self) -> Result {
        self.with_room(|| {
            // SAFETY: `with_raw` gives us the queue. If the device is lost, its work counts as done.
            let waited = self.with_raw(|raw| unsafe { self.gpu.raw().queue_wait_idle(raw) });
            Ok(waited.map_err(VulkanError::of("vkQueueWaitIdle"))?)
        })
    }

    fn try_wait(&self, serial: u64) -> Result {
        let timeline = self.timeline()?;
        let pending = serial.saturating_sub(self.completed()).min(timeline.in_flight.len() as u64);
        if pending == 0 {
            return Ok(());
        }
        let serial = self.completed() + pending;
        let fence = timeline.in_flight[pending as usize - 1].fence.clone();
        // Other threads must be able to record and submit while this one waits.
        drop(timeline);

        // SAFETY: the fence was submitted, and is not reset while we hold it.
        unsafe { self.gpu.raw().wait_for_fences(&[fence.raw], true, u64::MAX) }
            .map_err(VulkanError::of("vkWaitForFences"))?;
        // A fence that is still shared would be replaced when it is retired, instead of reset.
        drop(fence);

        // Another thread may have retired some of them meanwhile.
        let timeline = &mut *self.timeline.lock();
        while self.completed() < serial {
            // SAFETY: a fence covers all that was submitted before it.
            unsafe { self.retire_oldest(timeline) };
        }
        Ok(())
    }

    /// Retires what is done, and returns how many submissions are not.
    fn poll(&self) -> Result<usize> {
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
        self.completed.fetch_add(1, Ordering::Release);
        let Some(mut submission) = timeline.in_flight.pop_front() else { return };
        // SAFETY: the caller's promise. One that cannot be recycled is dropped instead.
        if unsafe { submission.recycle() }.is_ok() {
            timeline.idle.push(submission);
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Err(error) = self.wait_idle() {
            log::error!("{error}");
        }
    }
}

/// Commands that have been submitted. Dropping this does not wait for them.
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
    pub fn wait(&self) -> Result {
        self.device.queue().wait(self.serial)
    }

    /// Whether the commands are done. It never blocks on the GPU.
    pub fn is_done(&self) -> Result<bool> {
        self.device.queue().poll()?;
        Ok(self.device.queue().completed() >= self.serial)
    }
}
