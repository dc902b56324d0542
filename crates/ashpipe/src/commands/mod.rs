//! Recording commands, with the barriers between them.

mod bindings;
mod bound;
mod call;
mod clear;
mod dispatch;
mod draw;
mod exchange;
mod kept;
mod list;
mod needs;
mod pass;
mod scopes;
mod structures;
mod target;
mod transfer;

use std::collections::VecDeque;
use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags2 as Stages};
use ashpipe_pipeline::DrawnState;
use ashpipe_reflect::Access;

use self::bindings::Bindings;
use self::bound::Bound;
pub use self::call::Call;
pub use self::clear::Clear;
pub use self::dispatch::{Dispatch, Trace};
pub use self::draw::Draw;
pub use self::list::CommandList;
use self::pass::Open;
pub use self::pass::Pass;
pub use self::target::Target;
#[cfg(doc)]
use crate::ErrorCode;
use crate::queue::{Handover, Record, Work};
use crate::resource::{Region, ViewInfo};
use crate::track::Need;
use crate::{Buffer, BufferRange, Device, Image, Result};

/// A recording of commands in progress, which [`Device::run`], [`Device::submit`] and
/// [`Device::record`] pass to a closure.
///
/// Commands take effect in the order in which they are recorded and submitted. The barriers and
/// layout changes for that follow from what the shaders read and write. Readers get none between
/// them, nor do commands on different ranges of a buffer, or levels and layers of an image. A
/// command that is refused records nothing.
///
/// # Errors
///
/// Beside the errors that it lists, any command fails with [`ErrorCode::WrongDevice`] if it is
/// given an object of another device, and [as the device can](Device#errors).
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Buffer, Device, Pipeline};
/// # fn f(device: &Device, count: &Pipeline, bins: &Buffer, copy: &Buffer) -> ashpipe::Result {
/// device.run(|cmd| {
///     cmd.fill(bins, 0)?;
///     cmd.compute(count).bind("bins", bins).dispatch([64, 1, 1])?;
///     cmd.copy_buffer(bins, copy)
/// })
/// # }
/// ```
#[doc(alias = "VkCommandBuffer")]
pub struct Commands<'d> {
    device: &'d Device,
    record: Box<Record>,
    /// The command buffer that is being recorded into.
    buffer: vk::CommandBuffer,
    /// Those of the last command, for the next to reuse. A [`Call`] takes them while it exists.
    bindings: Option<Box<Bindings>>,
    bound: Bound,
    open_pass: Option<Open>,
    /// The values of dynamic state that were last checked, the latest first.
    drawn_states: VecDeque<Arc<DrawnState>>,
    /// The labels that have been begun and not ended, the outermost first.
    open_labels: Vec<CString>,
    is_reusable: bool,
    barrier_count: usize,
}

impl<'d> Commands<'d> {
    /// The commands can be submitted more than once if `is_reusable`.
    pub(crate) fn new(device: &'d Device, is_reusable: bool) -> Result<Self> {
        let mut record = device.queue().start_record(is_reusable)?;
        let buffer = device.queue().with_room(|| Ok(record.buffers.begin()?))?;
        Ok(Self {
            device,
            record,
            buffer,
            bindings: None,
            bound: Bound::default(),
            open_pass: None,
            drawn_states: VecDeque::new(),
            open_labels: Vec::new(),
            is_reusable,
            barrier_count: 0,
        })
    }

    fn finish(mut self) -> Result<Box<Record>> {
        // A scope is still open only if it panicked, and that was caught.
        self.stop_counting();
        self.end_labels(0);
        // SAFETY: this is the open buffer, and a pass always ends before it gives `self` back.
        unsafe { self.record.finish(self.buffer) }?;
        Ok(self.record)
    }

    pub(crate) fn submit(mut self, handover: Option<Handover>) -> Result<u64> {
        if let Some(handover) = handover {
            // Even if no command uses the image, its acquire semaphore must be waited for.
            self.record.resources.index(handover.image)?;
        }
        self.device.queue().submit(Work::Once(self.finish()?), handover)
    }

    pub(crate) fn discard(self) {
        self.device.queue().discard(self.record);
    }

    /// Returns the device that the commands are recorded for.
    pub fn device(&self) -> &'d Device {
        self.device
    }

    /// Returns how many `vkCmdPipelineBarrier2` commands have been recorded so far.
    pub fn barrier_count(&self) -> usize {
        self.barrier_count
    }

    /// Returns the `VkCommandBuffer`, for commands of your own. Call this again after each of
    /// ashpipe's commands, which may move on to another command buffer.
    ///
    /// Say first what they use, with [`prepare_buffer`](Self::prepare_buffer) and
    /// [`prepare_image`](Self::prepare_image), and leave no pass open.
    ///
    /// Each of ashpipe's passes goes into a command buffer of its own, so a raw query cannot span
    /// one: [`measure`](Self::measure) can. That times raw commands too, but does not count them.
    pub fn raw(&mut self) -> vk::CommandBuffer {
        self.stop_counting();
        // The caller may bind anything.
        self.bound.forget();
        self.buffer
    }

    /// Records the barrier that a raw command needs in order to use `buffer` in `stages`, and keeps
    /// the buffer alive.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongDevice`] if the buffer is another device's.
    ///
    /// # Safety
    ///
    /// The device and its queue have `stages`.
    #[doc(alias = "vkCmdPipelineBarrier2")]
    pub unsafe fn prepare_buffer(
        &mut self,
        buffer: &Buffer,
        stages: vk::PipelineStageFlags2,
        access: Access,
    ) -> Result {
        self.ordered(|cmd| cmd.need_buffer(buffer.range(..), raw_need(stages, access)))
    }

    /// Records the barrier that a raw command needs in order to use `image` in `stages` and in
    /// `layout`, and keeps the image alive.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongDevice`] if the image is another device's.
    ///
    /// # Safety
    ///
    /// The device and its queue have `stages`, and the image's usage allows `layout`. Raw commands
    /// leave it in that layout.
    #[doc(alias = "vkCmdPipelineBarrier2")]
    pub unsafe fn prepare_image(
        &mut self,
        image: &Image,
        stages: vk::PipelineStageFlags2,
        access: Access,
        layout: vk::ImageLayout,
    ) -> Result {
        self.record.keep(&image.view);
        let view = image.view_info();
        self.ordered(|cmd| {
            cmd.need_image(view, &view.region, raw_need(stages, access).in_layout(layout))
        })
    }

    /// `range` has been checked against its buffer.
    #[inline]
    fn need_buffer(&mut self, range: BufferRange, need: Need) -> Result {
        self.record.resources.need_buffer(&range.buffer.object, range.start..range.end, need)
    }

    fn need_image(&mut self, view: &ViewInfo, region: &Region, need: Need) -> Result {
        self.record.resources.need_image(&view.object, region, need)
    }

    /// Records what must come before a command outside any pass, whose needs `declare` states.
    #[inline]
    fn ordered(&mut self, declare: impl FnOnce(&mut Self) -> Result) -> Result {
        // A command that was refused may have left some of its needs behind.
        self.record.resources.tracker.abandon();
        declare(self)?;
        self.order();
        Ok(())
    }

    /// Records what must come before a command outside any pass, whose needs have been declared.
    #[inline]
    fn order(&mut self) {
        self.record.command_count += 1;
        // SAFETY: the buffer is open, and a pass ends before it gives `self` back.
        if unsafe { self.record.resources.order(self.buffer) } {
            self.barrier_count += 1;
        }
    }
}

/// What a raw command needs. With no stages, nothing could be ordered after it.
fn raw_need(stages: Stages, access: Access) -> Need {
    let stages = if stages.is_empty() { Stages::ALL_COMMANDS } else { stages };
    Need::new(stages, access.contains(Access::WRITE))
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("buffer", &self.buffer).finish_non_exhaustive()
    }
}
