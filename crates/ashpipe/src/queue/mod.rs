//! Submitting recordings, and learning when they are done.

mod frame;
mod hazards;
mod tracker;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use ashpipe_layout::VulkanError;
use parking_lot::Mutex;

pub(crate) use self::frame::Frame;
pub(crate) use self::hazards::{Barriers, Need, State};
pub(crate) use self::tracker::{Region, Tracker};
use crate::device::Gpu;
use crate::{Device, Error, Result};

/// A host that submits faster than the GPU runs would otherwise pile up memory without end.
const MAX_IN_FLIGHT: usize = 16;

/// The semaphores that a submission waits for and signals.
pub(crate) type Semaphores = (vk::Semaphore, vk::Semaphore);

pub(crate) struct Queue {
    timeline: Mutex<Timeline>,
    /// Submissions are numbered from 1. All up to this one are known to be done.
    completed: AtomicU64,
    pub(crate) family: u32,
    pub(crate) flags: vk::QueueFlags,
    gpu: Arc<Gpu>,
}

struct Timeline {
    raw: vk::Queue,
    /// The submissions after the completed one.
    in_flight: VecDeque<Box<Frame>>,
    #[allow(clippy::vec_box, reason = "frames are large, and move in and out of here")]
    idle: Vec<Box<Frame>>,
    /// After a failed submission the resources' histories are wrong, so all later ones fail too.
    failure: Option<VulkanError>,
}

impl Queue {
    pub(crate) fn new(gpu: Arc<Gpu>, raw: vk::Queue, family: u32, flags: vk::QueueFlags) -> Self {
        let timeline =
            Timeline { raw, in_flight: VecDeque::new(), idle: Vec::new(), failure: None };
        Self { timeline: Mutex::new(timeline), completed: AtomicU64::new(0), family, flags, gpu }
    }

    pub(crate) fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    pub(crate) fn with_raw<T>(&self, then: impl FnOnce(vk::Queue) -> T) -> T {
        then(self.timeline.lock().raw)
    }

    /// A frame to record into.
    pub(crate) fn frame(&self) -> Result<Box<Frame>> {
        let running = self.poll()?;
        if running >= MAX_IN_FLIGHT {
            self.wait(self.completed() + 1)?;
        }
        let idle = self.timeline.lock().idle.pop();
        Ok(idle.map_or_else(|| Frame::new(&self.gpu, self.family), Ok)?)
    }

    /// Takes back a frame that will not be submitted.
    pub(crate) fn discard(&self, mut frame: Box<Frame>) {
        // SAFETY: it was not submitted. One that cannot be recycled is dropped instead.
        if unsafe { frame.recycle() }.is_ok() {
            self.timeline.lock().idle.push(frame);
        }
    }

    /// Submits a frame whose command buffers have ended, and returns its number.
    pub(crate) fn submit(
        &self,
        mut frame: Box<Frame>,
        semaphores: Option<Semaphores>,
    ) -> Result<u64> {
        let timeline = &mut *self.timeline.lock();
        timeline.failure.map_or(Ok(()), Err)?;
        frame.tracker.check()?;
        let serial = self.completed() + timeline.in_flight.len() as u64 + 1;
        frame.tracker.submit(serial, self.completed(), &mut frame.barriers);

        let submitted = Self::add_prologue(&mut frame).and_then(|()| {
            let (waits, signals) = semaphores.unzip();
            let stages = semaphores.map(|_| vk::PipelineStageFlags::ALL_COMMANDS);
            let info = vk::SubmitInfo::default()
                .wait_semaphores(waits.as_slice())
                .wait_dst_stage_mask(stages.as_slice())
                .command_buffers(&frame.recorded)
                .signal_semaphores(signals.as_slice());
            // SAFETY: the lock gives us the queue, the fence is unsignalled, and the frame, which
            // holds all that the commands use, is kept until that fence is signalled.
            unsafe { self.gpu.raw().queue_submit(timeline.raw, &[info], frame.fence.raw) }
                .map_err(VulkanError::of("vkQueueSubmit"))
        });
        submitted.inspect_err(|&failure| timeline.failure = Some(failure))?;
        timeline.in_flight.push_back(frame);
        Ok(serial)
    }

    /// Puts the barriers against earlier submissions, if there are any, in front of the recording.
    fn add_prologue(frame: &mut Frame) -> Result<(), VulkanError> {
        if !frame.barriers.is_empty() {
            let prologue = frame.begin()?;
            // SAFETY: the buffer has just been begun.
            unsafe { frame.end(prologue) }?;
            frame.recorded.rotate_right(1);
        }
        Ok(())
    }

    /// Waits for submission `serial`, or for the last if there is no such one yet.
    pub(crate) fn wait(&self, serial: u64) -> Result {
        let (serial, fence) = {
            let timeline = self.timeline.lock();
            timeline.failure.map_or(Ok(()), Err)?;
            let count =
                serial.saturating_sub(self.completed()).min(timeline.in_flight.len() as u64);
            let Some(last) = count.checked_sub(1) else { return Ok(()) };
            (self.completed() + count, timeline.in_flight[last as usize].fence.clone())
        };
        // SAFETY: the fence was submitted, and is not reset while we hold it.
        unsafe { self.gpu.raw().wait_for_fences(&[fence.raw], true, u64::MAX) }
            .map_err(VulkanError::of("vkWaitForFences"))?;
        drop(fence);
        let timeline = &mut *self.timeline.lock();
        while self.completed() < serial {
            // SAFETY: a fence covers all that was submitted before it.
            unsafe { self.retire_oldest(timeline) };
        }
        Ok(())
    }

    /// Retires what is done, and returns how many submissions are not.
    fn poll(&self) -> Result<usize> {
        let timeline = &mut *self.timeline.lock();
        while let Some(oldest) = timeline.in_flight.front() {
            // SAFETY: the fence is alive, and the lock keeps it from being reset.
            if !unsafe { self.gpu.raw().get_fence_status(oldest.fence.raw) }
                .map_err(VulkanError::of("vkGetFenceStatus"))?
            {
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
        // SAFETY: the caller's promise. A frame that cannot be recycled is dropped instead.
        let recycled = timeline
            .in_flight
            .pop_front()
            .and_then(|mut frame| unsafe { frame.recycle() }.is_ok().then_some(frame));
        timeline.idle.extend(recycled);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: nothing else has the queue. If the device is lost, its work counts as done.
        if let Err(result) = unsafe { self.gpu.raw().queue_wait_idle(self.timeline.get_mut().raw) }
        {
            log::error!("{}", Error::from(VulkanError::of("vkQueueWaitIdle")(result)));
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
