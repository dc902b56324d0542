//! Recording commands, with the barriers between them.

mod bindings;
mod call;
mod dispatch;
mod draw;
mod pass;
mod target;
mod transfer;

use std::fmt;
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags2 as Stages};
use ashpipe_reflect::Access;

use self::bindings::{Bindings, Bound};
pub use self::call::Call;
pub use self::dispatch::{Dispatch, Trace};
pub use self::draw::Draw;
pub use self::pass::Pass;
pub use self::target::{Clear, Target};
use crate::queue::{Handover, Need, Region, SubmissionState};
use crate::resource::ViewInfo;
use crate::{Buffer, Device, Image, Result};

/// A recording in progress; see [`Device::run`] and [`Device::submit`].
///
/// Commands take effect in the order in which they are recorded and submitted. The barriers and
/// layout changes for that follow from what the shaders read and write, and readers get none between
/// them. A command that is refused records nothing.
pub struct Commands<'d> {
    device: &'d Device,
    submission: Box<SubmissionState>,
    /// The command buffer that is being recorded into.
    buffer: vk::CommandBuffer,
    /// Those of the last command, for the next to reuse. A [`Call`] takes them while it exists.
    bindings: Option<Box<Bindings>>,
    bound: Bound,
    barrier_count: usize,
}

impl<'d> Commands<'d> {
    pub(crate) fn new(device: &'d Device) -> Result<Self> {
        let mut submission = device.queue().start_submission()?;
        let buffer = device.queue().with_room(|| Ok(submission.begin()?))?;
        Ok(Self {
            device,
            submission,
            buffer,
            bindings: None,
            bound: Bound::default(),
            barrier_count: 0,
        })
    }

    pub(crate) fn submit(mut self, handover: Option<Handover>) -> Result<u64> {
        // Waiting for a fence does not by itself make writes visible to the host.
        let writers = self.submission.tracker.host_visible_writers;
        if !writers.is_empty() {
            self.submission.barriers.add_global(writers, Stages::HOST);
        }
        // SAFETY: this is the open buffer, and a pass always ends before it gives `self` back.
        unsafe { self.submission.end(self.buffer) }?;
        self.device.queue().submit(self.submission, handover)
    }

    /// Keeps something alive for a raw command.
    pub(crate) fn keep<T: Send + Sync + 'static>(&mut self, object: &Arc<T>) {
        self.submission.keep(object);
    }

    pub(crate) fn discard(self) {
        self.device.queue().discard(self.submission);
    }

    /// The device that it records for.
    pub fn device(&self) -> &'d Device {
        self.device
    }

    /// How many barrier commands it has recorded so far.
    pub fn barrier_count(&self) -> usize {
        self.barrier_count
    }

    /// The command buffer, for commands of your own. Ask again after each of ashpipe's: it may have
    /// moved on to another.
    ///
    /// Say first what they use, with [`prepare_buffer`](Self::prepare_buffer) and
    /// [`prepare_image`](Self::prepare_image), and leave no pass open.
    pub fn raw(&mut self) -> vk::CommandBuffer {
        // The caller may bind anything.
        self.bound.forget();
        self.buffer
    }

    /// Orders a raw command's use of `buffer` in `stages` with the others, and keeps it alive.
    ///
    /// # Safety
    ///
    /// The device and its queue have `stages`.
    pub unsafe fn prepare_buffer(
        &mut self,
        buffer: &Buffer,
        stages: vk::PipelineStageFlags2,
        access: Access,
    ) -> Result {
        let writes = access.contains(Access::WRITE);
        self.ordered(|cmd| cmd.need_buffer(buffer, Need { stages, writes, ..Need::default() }))
    }

    /// Orders a raw command's use of `image` in `stages` with the others, puts it in `layout`, and
    /// keeps it alive.
    ///
    /// # Safety
    ///
    /// The device and its queue have `stages`, and the image's usage allows `layout`. Raw commands
    /// leave it in that layout.
    pub unsafe fn prepare_image(
        &mut self,
        image: &Image,
        stages: vk::PipelineStageFlags2,
        access: Access,
        layout: vk::ImageLayout,
    ) -> Result {
        let writes = access.contains(Access::WRITE);
        self.submission.keep(&image.view);
        let view = image.view_info();
        self.ordered(|cmd| cmd.need_image(view, &view.region, Need { stages, writes, layout }))
    }

    #[inline]
    fn need_buffer(&mut self, buffer: &Buffer, need: Need) -> Result {
        self.submission.tracker.need_buffer(self.device.gpu(), &buffer.object, need)
    }

    fn need_image(&mut self, view: &ViewInfo, region: &Region, need: Need) -> Result {
        self.submission.tracker.need_image(self.device.gpu(), &view.object, region, need)
    }

    /// Records what must come before a command outside any pass, whose needs `declare` states.
    #[inline]
    fn ordered(&mut self, declare: impl FnOnce(&mut Self) -> Result) -> Result {
        // A command that was refused may have left some of its needs behind.
        self.submission.tracker.abandon();
        declare(self)?;
        self.record_barriers(self.buffer);
        Ok(())
    }

    /// Takes the declared needs as met, by barriers in `buffer`, which is open and in no pass.
    #[inline]
    fn record_barriers(&mut self, buffer: vk::CommandBuffer) {
        let SubmissionState { tracker, barriers, .. } = &mut *self.submission;
        tracker.settle(barriers);
        // SAFETY: the buffer is as this function asks, and the tracker holds the images.
        if unsafe { barriers.record(self.device.raw(), buffer) } {
            self.barrier_count += 1;
        }
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("buffer", &self.buffer).finish_non_exhaustive()
    }
}
