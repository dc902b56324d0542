//! Submitting recordings, and learning when they are done.

mod barriers;
mod buffers;
mod exchange;
mod flight;
mod idle;
mod kept;
mod ledger;
mod postamble;
mod preamble;
mod queries;
mod record;
mod resources;
mod sets;
mod staging;
mod uploads;
mod waiting;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ash::vk;
use parking_lot::{Mutex, MutexGuard, ReentrantMutex, ReentrantMutexGuard};

pub(crate) use self::exchange::{Crossing, Semaphore};
use self::flight::Flight;
pub(crate) use self::flight::Work;
pub(crate) use self::idle::IDLE_RECORDINGS;
use self::idle::Shelf;
use self::ledger::Moment;
pub(crate) use self::queries::{Activity, Counts, Quantity, Readings, Site};
pub(crate) use self::record::{Build, Record};
pub(crate) use self::resources::Resources;
pub(crate) use self::staging::{Block, PIECE, STAGING_USAGE, Staging};
use self::uploads::Uploads;
pub(crate) use self::uploads::{Destination, LONGEST_GATHERED};
pub use self::waiting::Submission;
use crate::device::Gpu;
use crate::resource::Object;
use crate::{Error, Result};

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
    raw: ReentrantMutex<vk::Queue>,
    timeline: Mutex<Timeline>,
    uploads: Mutex<Uploads>,
    pub(crate) staging: Arc<Staging>,
    /// Submissions are numbered from 1. All up to this one are known to be done.
    completed: AtomicU64,
    pub(crate) family: u32,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
struct Timeline {
    /// The submissions after the completed one.
    in_flight: VecDeque<Box<Flight>>,
    idle_flights: Shelf<Box<Flight>>,
    idle_records: Shelf<Box<Record>>,
    /// How many recordings have begun, or been submitted again. What is idle ages by this count.
    recordings: u64,
    /// A submission failed, and nobody can tell how much of it ran.
    is_lost: bool,
}

/// How an attempt to submit has ended, if not in an error.
enum Attempt {
    Submitted(u64),
    /// Another thread is in the middle of reading or writing this.
    Blocked(Arc<Object>),
}

impl Timeline {
    /// # Safety
    ///
    /// `record` never reached the queue, or the GPU is done with it.
    unsafe fn shelve(&mut self, mut record: Box<Record>) {
        // SAFETY: the caller's promise.
        if self.idle_records.len() <= MAX_IN_FLIGHT && unsafe { record.recycle() } {
            self.idle_records.put(record, self.recordings);
        }
    }
}

impl Queue {
    pub(crate) fn new(gpu: Arc<Gpu>, raw: vk::Queue, family: u32) -> Self {
        Self {
            raw: ReentrantMutex::new(raw),
            timeline: Mutex::default(),
            uploads: Mutex::default(),
            staging: Staging::new(&gpu),
            completed: AtomicU64::new(0),
            family,
            gpu,
        }
    }

    /// Those of its family.
    pub(crate) fn properties(&self) -> &vk::QueueFamilyProperties {
        &self.gpu.queue_families[self.family as usize]
    }

    pub(crate) fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    pub(crate) fn with_raw<T>(&self, then: impl FnOnce(vk::Queue) -> T) -> T {
        then(*self.raw.lock())
    }

    /// Waits for the [turn](Object::turn) with `object`. A thread that has borrowed the queue goes
    /// without if it is taken, as the thread that has it is waiting for the queue.
    pub(crate) fn take_turn<'o>(&self, object: &'o Object) -> Option<ReentrantMutexGuard<'o, ()>> {
        if self.raw.is_owned_by_current_thread() {
            object.turn.try_lock()
        } else {
            Some(object.turn.lock())
        }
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
        let retired = if may_wait {
            self.try_wait(u64::MAX, u64::MAX).map(drop)
        } else {
            self.poll().map(drop)
        };
        self.release_idle();
        match retired {
            // The caller's own attempt will say so, if it lasts.
            Err(Error::OutOfMemory(_)) => Ok(()),
            retired => retired,
        }
    }

    /// Destroys all that is kept for reuse.
    pub(crate) fn release_idle(&self) {
        self.expire(&mut self.timeline.lock(), u64::MAX);
        self.gpu.set_pools.lock().release_idle();
    }

    fn expire(&self, timeline: &mut Timeline, now: u64) {
        timeline.idle_records.expire(now);
        timeline.idle_flights.expire(now);
        self.staging.expire(now);
    }

    /// Counts a recording. If too many submissions are in flight, this waits for the oldest.
    pub(crate) fn pace(&self) -> Result {
        self.with_room(|| {
            if self.poll()? >= MAX_IN_FLIGHT {
                self.try_wait(self.completed() + 1, u64::MAX)?;
            }
            Ok(())
        })?;
        let timeline = &mut *self.timeline.lock();
        timeline.recordings += 1;
        self.expire(timeline, timeline.recordings);
        Ok(())
    }

    /// An empty recording, which can be submitted more than once if it `is_reusable`.
    pub(crate) fn start_record(&self, is_reusable: bool) -> Result<Box<Record>> {
        if !is_reusable {
            self.pace()?;
            if let Some(record) = self.timeline.lock().idle_records.take() {
                return Ok(record);
            }
        }
        self.with_room(|| Ok(Record::new(&self.gpu, self.family, is_reusable)?))
    }

    /// Takes back a recording for one submission, which was given up.
    pub(crate) fn discard(&self, record: Box<Record>) {
        // SAFETY: it was not submitted.
        unsafe { self.timeline.lock().shelve(record) };
    }

    /// Has `add` put something among the uploads of the next submission.
    pub(crate) fn gather(&self, mut add: impl FnMut(&mut Uploads) -> Result) -> Result {
        drop(self.timeline()?);
        // This comes first, so that a write which reports a failure has not happened.
        if self.uploads.lock().is_full() {
            self.pace()?;
            self.flush(Duration::MAX)?;
        }
        self.with_room(|| add(&mut self.uploads.lock()))
    }

    /// Submits the gathered uploads, if there are any. Returns `false` if another thread keeps the
    /// queue for longer than `limit`.
    pub(crate) fn flush(&self, limit: Duration) -> Result<bool> {
        // A thread that has borrowed the queue flushed them first, and may be using it.
        if self.raw.is_owned_by_current_thread() || self.uploads.lock().is_empty() {
            return Ok(true);
        }
        self.with_room(|| {
            let Some(_raw) = self.raw.try_lock_for(limit) else { return Ok(false) };
            self.try_submit(&mut Work::None, None).map(|_| true)
        })
    }

    /// Submits finished commands behind the gathered uploads, and returns the submission's number.
    pub(crate) fn submit(&self, mut work: Work, handover: Option<Handover>) -> Result<u64> {
        loop {
            match self.with_room(|| self.try_submit(&mut work, handover))? {
                Attempt::Submitted(serial) => return Ok(serial),
                Attempt::Blocked(object) => drop(object.turn.lock()),
            }
        }
    }

    /// After a failure, the work, the uploads and their resources are as they were.
    fn try_submit(&self, work: &mut Work, handover: Option<Handover>) -> Result<Attempt> {
        let raw = self.raw.lock();
        let mut timeline = self.timeline()?;
        let mut uploads = self.uploads.lock();
        let mut flight = match timeline.idle_flights.take() {
            Some(flight) => flight,
            None => Flight::new(&self.gpu, self.family)?,
        };
        let serial = self.completed() + timeline.in_flight.len() as u64 + 1;
        let moment = Moment { serial, completed: self.completed() };
        if let Some(record) = work.record()
            && record.queries.has_scopes()
        {
            flight.postamble.record(self, &record.queries)?;
        }
        let recorded = flight.preamble.record(moment, &uploads, work.resources());
        let taken = flight.preamble.taken();
        if recorded.is_err() || taken.is_some() {
            flight.preamble.take_back(work.resources());
        }
        recorded?;
        if let Some(object) = taken {
            return Ok(Attempt::Blocked(object));
        }

        let signal = handover.and_then(|handover| handover.signal);
        // SAFETY: the queue is locked, and the timeline holds the flight and its work from here on.
        if let Err(failure) = unsafe { flight.send(*raw, work.record(), signal) } {
            let mut error = failure.into();
            // Only after running out of memory does Vulkan promise that nothing has happened.
            if !matches!(error, Error::OutOfMemory(_)) {
                log::error!("{failure}");
                timeline.is_lost = true;
                error = Error::DeviceLost;
                // SAFETY: the queue is locked. The flight is about to go, and may be running.
                let _ = unsafe { self.gpu.raw().queue_wait_idle(*raw) };
            }
            flight.preamble.take_back(work.resources());
            return Err(error);
        }

        // Under the lock, so that no other thread's submission can follow with the image.
        if let Some(handover) = handover {
            handover.image.uses.lock().is_withdrawn = true;
        }
        flight.depart(&mut uploads, std::mem::take(work));
        timeline.in_flight.push_back(flight);
        Ok(Attempt::Submitted(serial))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Err(error) = self.wait_idle() {
            log::error!("{error}");
        }
    }
}
