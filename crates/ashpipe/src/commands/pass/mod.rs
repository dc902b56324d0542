//! Rendering passes.
//!
//! No barrier can go inside a pass, and what its draws need is known only as they are recorded. So
//! a pass starts a new command buffer, and the one before it stays open to take the barriers.

mod checks;

use std::fmt;

use ash::vk::{self, ImageAspectFlags as Aspect};
use ashpipe_pipeline::Feature;
use smallvec::SmallVec;

use super::Commands;
use crate::error::ensure;
use crate::track::Obstacle;
use crate::{Error, Image, Result, Target};

const IS_TARGET: &str = "is a target of this pass, so a draw cannot also use it";

/// A pass that is being recorded; see [`Commands::render`].
#[derive(Debug)]
pub struct Pass<'p, 'd> {
    pub(super) commands: &'p mut Commands<'d>,
    targets: &'p [Target<'p>],
    pub(super) extent: vk::Extent2D,
    layers: u32,
    /// `None` if it has no targets.
    samples: Option<vk::SampleCountFlags>,
    /// The first draw's pipeline decides this, so beginning the pass is put off until that draw.
    view_mask: Option<u32>,
    /// That of the last draw.
    pub(super) provoking_vertex: Option<vk::ProvokingVertexModeEXT>,
    /// That of the last draw. The recording holds it, and it has been checked for this pass.
    pub(super) last_pipeline: vk::Pipeline,
    /// Whether it has begun, and so has cleared its targets.
    has_begun: bool,
    open: Option<Open>,
}

/// A pass between `vkCmdBeginRendering` and its end.
#[derive(Clone, Copy, Debug)]
struct Open {
    /// The command buffer that takes the barriers.
    lead: vk::CommandBuffer,
    view_mask: u32,
}

/// What all the targets of a pass must have in common.
#[derive(PartialEq)]
struct TargetShape {
    extent: [u32; 3],
    layers: u32,
    samples: vk::SampleCountFlags,
}

impl TargetShape {
    fn of(image: &Image) -> Self {
        Self {
            extent: image.extent(),
            layers: image.layer_count(),
            samples: image.view_info().image_info.samples,
        }
    }
}

impl fmt::Display for TargetShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height, _] = self.extent;
        let samples = self.samples.as_raw();
        write!(f, "{width} x {height} with {} layers and {samples} samples", self.layers)
    }
}

impl<'d> Commands<'d> {
    /// Records a pass that draws to `targets`: colour targets in the order of their locations, and at
    /// most one for depth and stencil. They have one size, which is the pass's.
    ///
    /// A draw that depends on an earlier one through a buffer or a storage image gets its barrier by
    /// the pass ending and resuming.
    pub fn render<T>(
        &mut self,
        targets: &[Target<'_>],
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        let mut images = targets.iter().filter_map(|target| target.image);
        let Some(first) = images.next() else {
            return Err(Error::Usage(
                "a pass needs an image to draw to; for none, use `render_without_targets`".into(),
            ));
        };
        let shape = TargetShape::of(first);
        for image in images {
            let other = TargetShape::of(image);
            ensure!(
                shape == other,
                "the targets differ in size, layers or samples: one is {shape}, but another {other}"
            );
        }
        ensure!(
            targets.iter().filter(|target| !target.is_color()).count() <= 1,
            "a pass can have only one depth target"
        );
        let [width, height, _] = shape.extent;
        let extent = vk::Extent2D { width, height };
        self.pass(targets, extent, shape.layers, Some(shape.samples), record)
    }

    /// Records a pass of this size whose shaders write only to buffers and storage images.
    pub fn render_without_targets<T>(
        &mut self,
        [width, height]: [u32; 2],
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        ensure!(width > 0 && height > 0, "a pass cannot be empty: this is {width} x {height}");
        self.pass(&[], vk::Extent2D { width, height }, 1, None, record)
    }

    fn pass<T>(
        &mut self,
        targets: &[Target<'_>],
        extent: vk::Extent2D,
        layers: u32,
        samples: Option<vk::SampleCountFlags>,
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        self.device.require_graphics()?;
        self.device.require(Feature::DYNAMIC_RENDERING, "a pass")?;
        let limits = self.device.gpu().limits();
        let core = limits.core();
        let colors = targets.iter().filter(|target| target.is_color()).count() as u32;
        for (what, value, name, limit) in [
            ("width", extent.width, "maxFramebufferWidth", core.max_framebuffer_width),
            ("height", extent.height, "maxFramebufferHeight", core.max_framebuffer_height),
            ("layer count", layers, "maxFramebufferLayers", core.max_framebuffer_layers),
            ("colour target count", colors, "maxColorAttachments", core.max_color_attachments),
        ] {
            limits.check(value, (name, limit), |value| format!("a pass's {what} of {value}"))?;
        }

        let mut pass = Pass {
            commands: self,
            targets,
            extent,
            layers,
            samples,
            view_mask: None,
            provoking_vertex: None,
            last_pipeline: vk::Pipeline::null(),
            has_begun: false,
            open: None,
        };
        let value = record(&mut pass)?;
        // With no draw, the targets are still cleared.
        if !pass.has_begun {
            pass.commands.record.resources.tracker.abandon();
            pass.open(0)?;
        }
        pass.close()?;
        Ok(value)
    }
}

impl Pass<'_, '_> {
    /// The width and height of the targets.
    pub fn extent(&self) -> [u32; 2] {
        [self.extent.width, self.extent.height]
    }

    /// The command buffer, inside the pass, for commands of your own. Ask again after each of
    /// ashpipe's. [Prepare](Commands::prepare_buffer) what they use before the pass.
    ///
    /// It has the view mask of the pass's draws, and none before the first of those.
    pub fn raw(&mut self) -> Result<vk::CommandBuffer> {
        self.commands.record.resources.tracker.abandon();
        self.order()?;
        Ok(self.commands.raw())
    }

    /// Gets the pass ready for a draw with `view_mask`, whose needs have been declared.
    pub(super) fn order_draw(&mut self, view_mask: u32) -> Result {
        // Vulkan clears and resolves only the layers of the view mask, so the rest need a turn.
        if !self.has_begun && self.would_skip_layers(view_mask) {
            self.open(0)?;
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
            && view_mask.count_ones() < self.layers
            && self.targets.iter().any(Target::changes_by_itself)
    }

    /// Makes sure that the pass is open, and records the barriers for the declared needs before it.
    #[inline]
    fn order(&mut self) -> Result {
        let view_mask = self.view_mask.unwrap_or(0);
        // Only between two passes can the view mask change, or a barrier go.
        if self.open.is_some_and(|open| open.view_mask != view_mask) {
            self.close()?;
        }
        loop {
            let lead = match self.open {
                Some(open) => open.lead,
                None => self.open(view_mask)?,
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
                Err(Obstacle::EarlierDraw) => self.close()?,
                Err(Obstacle::Target(index)) => {
                    return Err(resources.refusal(index, IS_TARGET));
                }
            }
        }
    }

    /// Begins or resumes the pass in a new command buffer. Returns the one that takes the barriers.
    fn open(&mut self, view_mask: u32) -> Result<vk::CommandBuffer> {
        let mut colors = SmallVec::<[_; 4]>::new();
        let mut depth = None;
        let mut stencil = None;
        for target in self.targets {
            let attachment = target.raw(self.has_begun)?;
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
            .render_area(self.extent.into())
            .layer_count(self.layers)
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
        // SAFETY: the targets were checked, the recording holds them, and the barriers that put
        // them in these layouts go in the buffer before this one.
        unsafe { cmd.device.raw().cmd_begin_rendering(buffer, &info) };
        // A new command buffer has nothing bound.
        cmd.bound.forget();
        let lead = std::mem::replace(&mut cmd.buffer, buffer);
        self.has_begun = true;
        self.open = Some(Open { lead, view_mask });
        Ok(lead)
    }

    /// Opens the pass in the tracker, with what it needs of its targets, and begins its buffer.
    fn begin_buffer(&mut self) -> Result<vk::CommandBuffer> {
        let cmd = &mut *self.commands;
        let resources = &mut cmd.record.resources;
        let mut needs = SmallVec::<[_; 4]>::new();
        for target in self.targets {
            for image in target.images() {
                let view = image.view_info();
                let index = resources.index(&view.object)?;
                for cells in view.object.cells_of(&view.region) {
                    needs.push((index, cells, target.need()));
                }
            }
        }
        if let Err(index) = resources.tracker.open_pass(&mut resources.barrier, needs) {
            return Err(resources.refusal(index, "is given twice as a target of one pass"));
        }
        // A first draw that is refused must not begin the pass, which would clear the targets.
        if let Err(Obstacle::Target(index)) = resources.tracker.check() {
            return Err(resources.refusal(index, IS_TARGET));
        }
        cmd.device.queue().with_room(|| Ok(cmd.record.buffers.begin()?))
    }

    /// Ends the pass if it is open, and with it the buffer before it, which has all its barriers.
    fn close(&mut self) -> Result {
        let Some(Open { lead, .. }) = self.open.take() else { return Ok(()) };
        let cmd = &mut *self.commands;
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

/// A pass whose recording failed still ends, so that later commands are valid.
impl Drop for Pass<'_, '_> {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            log::error!("a pass could not be ended: {error}");
        }
    }
}
