//! Rendering passes.
//!
//! No barrier can go inside a pass, and what its draws need is known only as they are recorded. So
//! a pass starts a new command buffer, and the one before it stays open to take the barriers.

mod checks;
mod local_read;
mod start;

use ash::vk::{self, ImageAspectFlags as Aspect};
use ashpipe_pipeline::{Feature, GraphicsState};
use smallvec::SmallVec;

use self::local_read::LocalRead;
use self::start::Frame;
use super::Commands;
use super::target::Stretch;
use crate::error::misuse;
use crate::resource::ViewInfo;
use crate::track::{Obstacle, overlap};
use crate::{Error, Result, Target};

/// A dynamic rendering pass that is being recorded, which [`Commands::render`] passes to a closure.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Buffer, Commands, Image, Pipeline, Target};
/// # fn f(cmd: &mut Commands, lit: &Pipeline, mesh: &Buffer, frame: &Image) -> ashpipe::Result {
/// cmd.render(&[Target::clear(frame, [0.0, 0.0, 0.0, 1.0])], |pass| {
///     pass.graphics(lit).vertices(mesh).push("time", 0.5).draw(0..36, 0..1)
/// })
/// # }
/// ```
#[derive(Debug)]
pub struct Pass<'p, 'd> {
    pub(super) commands: &'p mut Commands<'d>,
    targets: &'p [Target<'p>],
    pub(super) frame: Frame,
    /// The first draw's pipeline decides this, so beginning the pass is put off until that draw.
    view_mask: Option<u32>,
    /// These two are of the last draw.
    pub(super) provoking_vertex: Option<vk::ProvokingVertexModeEXT>,
    pub(super) last_samples: Option<vk::SampleCountFlags>,
    /// That of the last draw. The recording holds it, and it has been checked for this pass.
    pub(super) last_pipeline: vk::Pipeline,
    /// Whether it has begun, and so has cleared its targets.
    has_begun: bool,
    /// Whether some target can be an input attachment.
    pub(super) has_inputs: bool,
    local_read: LocalRead,
}

/// A pass between `vkCmdBeginRendering` and its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Open {
    /// The command buffer that takes the barriers.
    pub(super) lead: vk::CommandBuffer,
    pub(super) view_mask: u32,
}

impl<'p, 'd> Pass<'p, 'd> {
    fn new(commands: &'p mut Commands<'d>, targets: &'p [Target<'p>], frame: Frame) -> Self {
        Self {
            commands,
            targets,
            frame,
            view_mask: None,
            provoking_vertex: None,
            last_samples: None,
            last_pipeline: vk::Pipeline::null(),
            has_begun: false,
            has_inputs: targets.iter().any(Target::is_input),
            local_read: LocalRead::default(),
        }
    }

    fn finish(&mut self) -> Result {
        // With no draw, the targets are still cleared.
        if !self.has_begun {
            self.commands.record.resources.tracker.abandon();
            self.open(0, true)?;
        }
        self.close()
    }

    /// Returns the width and height of the pass's render area.
    pub fn extent(&self) -> [u32; 2] {
        let vk::Extent2D { width, height } = self.frame.area.extent;
        [width, height]
    }

    /// Returns the `VkCommandBuffer`, inside the pass, for commands of your own. Call this again
    /// after each of ashpipe's draws. [Prepare](Commands::prepare_buffer) what your commands use
    /// before the pass.
    ///
    /// It has the view mask of the pass's draws, and none before the first of those.
    ///
    /// Any of ashpipe's draws may end the pass and resume it in another command buffer, so a raw
    /// query must begin and end between two of them. [`measure`](Self::measure) has no such limit.
    ///
    /// # Errors
    ///
    /// It begins the pass if no draw has, and so returns the errors of the targets that
    /// [`Commands::render`] lists.
    pub fn raw(&mut self) -> Result<vk::CommandBuffer> {
        self.commands.record.resources.tracker.abandon();
        self.order()?;
        self.local_read.assume_anything();
        Ok(self.commands.raw())
    }

    /// Whether a draw with this state has a blend that Vulkan does not order with earlier draws.
    pub(super) fn blends_incoherently(&self, state: &GraphicsState) -> bool {
        state.has_advanced_blend()
            && !self.commands.device.has(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS)
    }

    /// Ends the pass if a draw with this state cannot follow what it holds. The draw resumes it.
    pub(super) fn separate(&mut self, state: &GraphicsState) -> Result {
        if self.blends_incoherently(state) {
            // A clear is a write like any draw's, so the barrier must follow it too.
            if !self.has_begun && self.targets.iter().any(Target::is_cleared) {
                self.open(0, false)?;
                return self.close();
            }
            if self.commands.open_pass.is_some() {
                return self.interrupt("has an advanced blend that is not coherent");
            }
        }

        // 00781 and 07471. With targets, their count has decided.
        if self.targets.is_empty()
            && self.last_samples.is_some_and(|earlier| earlier != state.samples())
            && !self.commands.device.has(Feature::VARIABLE_MULTISAMPLE_RATE)
        {
            return self.close();
        }
        Ok(())
    }

    /// Gets the pass ready for a draw with `view_mask`, whose needs have been declared.
    pub(super) fn order_draw(&mut self, view_mask: u32) -> Result {
        // Vulkan clears and resolves only the layers of the view mask, so the rest need a turn.
        if !self.has_begun && self.would_skip_layers(view_mask) {
            self.open(0, false)?;
            self.close()?;
        }
        let earlier = self.view_mask.replace(view_mask);
        if let Err(error) = self.order() {
            // A draw that is refused must not decide the view mask.
            self.view_mask = earlier;
            return Err(error);
        }
        Ok(())
    }

    fn would_skip_layers(&self, view_mask: u32) -> bool {
        view_mask != 0
            && view_mask.count_ones() < self.frame.layers
            && self.targets.iter().any(Target::changes_by_itself)
    }

    /// Makes sure that the pass is open, and records the barriers for the declared needs before it.
    #[inline]
    fn order(&mut self) -> Result {
        let view_mask = self.view_mask.unwrap_or(0);
        // Only between two passes can the view mask change, or a barrier go.
        if self.commands.open_pass.is_some_and(|open| open.view_mask != view_mask) {
            self.interrupt("has another view mask than the raw commands before it")?;
        }
        loop {
            let lead = match self.commands.open_pass {
                Some(open) => open.lead,
                None => self.open(view_mask, true)?,
            };
            let cmd = &mut *self.commands;
            let resources = &mut cmd.record.resources;
            match resources.tracker.settle(&mut resources.barrier) {
                Ok(()) => {
                    // SAFETY: `lead` is open, and has no pass.
                    if unsafe { resources.record_barrier(lead) } {
                        cmd.barrier_count += 1;
                    }
                    cmd.record.command_count += 1;
                    return Ok(());
                }
                // A pass that has just resumed has no earlier draw, so this happens only once.
                Err(Obstacle::EarlierDraw) => self.interrupt("depends on an earlier one")?,
                Err(Obstacle::Target(index)) => return Err(self.target_in_use(index)),
            }
        }
    }

    /// Ends the pass, to resume it for a draw of which `reason` holds.
    #[cold]
    fn interrupt(&mut self, reason: &str) -> Result {
        if let Some(image) = self.targets.iter().find_map(Target::discarded) {
            return Err(misuse!(
                CannotResumePass,
                "this draw {reason}, so the pass must end and resume, which would lose what has \
                 been drawn to {}; do not `discard` it",
                image.view_info().object
            ));
        }
        self.close()
    }

    /// The error for a draw that uses resource number `index`, which is a target.
    #[cold]
    fn target_in_use(&self, index: usize) -> Error {
        let resources = &self.commands.record.resources;
        let object = resources.object(index);
        let mut why = "is a target of this pass, so a draw cannot also use it; use it in a later \
                       pass, or use a copy of it";
        for target in self.targets.iter().filter(|target| target.is_read_only()) {
            if target.image.is_some_and(|image| resources.is(index, &image.view_info().object)) {
                why = "is the read-only target of this pass, so a draw can only sample it, and only \
                       if it is described with `.sampled_while_tested()`";
            }
        }
        misuse!(TargetInUse, "{object} {why}")
    }

    /// Begins or resumes the pass in a new command buffer. Returns the one that takes the barriers.
    fn open(&mut self, view_mask: u32, may_be_last: bool) -> Result<vk::CommandBuffer> {
        let stretch = Stretch { is_first: !self.has_begun, may_be_last };
        let mut colors = SmallVec::<[_; 4]>::new();
        let mut depth = None;
        let mut stencil = None;
        for target in self.targets {
            let attachment = target.raw(stretch)?;
            let aspects = target.aspects();
            if aspects.contains(Aspect::COLOR) {
                colors.push(attachment);
            }
            // An image with both depth and stencil is given to Vulkan twice.
            if aspects.contains(Aspect::DEPTH) {
                depth = Some(attachment);
            }
            if aspects.contains(Aspect::STENCIL) {
                stencil = Some(attachment);
            }
        }
        let mut info = vk::RenderingInfo::default()
            .render_area(self.frame.area)
            .layer_count(self.frame.layers)
            .view_mask(view_mask)
            .color_attachments(&colors);
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }
        if let Some(stencil) = &stencil {
            info = info.stencil_attachment(stencil);
        }

        let begun = self.begin_buffer();
        let cmd = &mut *self.commands;
        let buffer = match begun {
            Ok(buffer) => buffer,
            Err(error) => {
                // The targets may count as used already, so their barriers must still be recorded.
                cmd.record.resources.tracker.abandon();
                cmd.record.resources.tracker.close_pass();
                cmd.order();
                return Err(error);
            }
        };
        for target in self.targets {
            for image in target.images() {
                cmd.record.keep(&image.view);
            }
        }
        cmd.stop_counting();
        // A draw's barrier for a target that it reads must follow that target's transition.
        if self.targets.iter().any(Target::is_read_only) {
            // SAFETY: the buffer is open, and has no pass.
            let is_recorded = unsafe { cmd.record.resources.record_barrier(cmd.buffer) };
            cmd.barrier_count += usize::from(is_recorded);
        }
        cmd.carry_labels(buffer);
        // SAFETY: the targets were checked, the recording holds them, and the barriers that put
        // them in these layouts go in the buffer before this one.
        unsafe { cmd.device.raw().cmd_begin_rendering(buffer, &info) };
        // A new command buffer has nothing bound.
        cmd.bound.forget();
        let lead = std::mem::replace(&mut cmd.buffer, buffer);
        self.has_begun = true;
        self.local_read = LocalRead::default();
        self.local_read.assume_anything();
        cmd.open_pass = Some(Open { lead, view_mask });
        Ok(lead)
    }

    /// Opens the pass in the tracker, with what it needs of its targets, and begins its buffer.
    fn begin_buffer(&mut self) -> Result<vk::CommandBuffer> {
        let cmd = &mut *self.commands;
        let resources = &mut cmd.record.resources;
        let mut needs = SmallVec::<[_; 4]>::new();
        let mut views = SmallVec::<[_; 4]>::new();
        for (image, need) in self.targets.iter().flat_map(Target::needs) {
            let view = image.view_info();
            let index = resources.index(&view.object)?;
            if !is_beside_slices(view, &views) {
                for cells in view.object.cells_of(&view.region) {
                    needs.push((index, cells, need));
                }
            }
            views.push(view);
        }
        if let Err(index) = resources.tracker.open_pass(&mut resources.barrier, needs) {
            let object = resources.object(index);
            return Err(misuse!(InvalidTarget, "{object} is given twice as a target of one pass"));
        }
        // A first draw that is refused must not begin the pass, which would clear the targets.
        if let Err(Obstacle::Target(index)) = resources.tracker.check() {
            return Err(self.target_in_use(index));
        }
        cmd.device.queue().with_room(|| Ok(cmd.record.buffers.begin()?))
    }

    /// Ends the pass if it is open, and with it the buffer before it, which has all its barriers.
    fn close(&mut self) -> Result {
        let cmd = &mut *self.commands;
        let Some(Open { lead, .. }) = cmd.open_pass.take() else { return Ok(()) };
        cmd.stop_counting();
        cmd.record.resources.tracker.close_pass();
        // SAFETY: the pass is open in the current buffer, and `lead` is open with none.
        unsafe {
            cmd.device.raw().cmd_end_rendering(cmd.buffer);
            // If no draw came, the barrier of the targets is still to be recorded.
            cmd.record.resources.record_barrier(lead);
            Ok(cmd.record.buffers.end(lead)?)
        }
    }
}

/// Whether `view` has other slices of a level than some `earlier` targets, which have declared all
/// of that level.
fn is_beside_slices(view: &ViewInfo, earlier: &[&ViewInfo]) -> bool {
    let Some(own) = &view.slices else { return false };
    let mut is_beside = false;
    for other in earlier {
        if other.image == view.image && other.region.levels == view.region.levels {
            if overlap(own, other.layers()) {
                return false;
            }
            is_beside = true;
        }
    }
    is_beside
}

/// A pass whose recording failed still ends, so that later commands are valid.
impl Drop for Pass<'_, '_> {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            log::error!("a pass could not be ended: {error}");
        }
    }
}
