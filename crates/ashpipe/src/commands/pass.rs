//! Rendering passes.
//!
//! No barrier can go inside a pass, and what its draws need is known only as they are recorded. So
//! a pass starts a new command buffer, and the one before it stays open to take the barriers.

use ash::vk::{self, ImageAspectFlags as Aspect};
use ashpipe_pipeline::{Feature, GraphicsState, Pipeline};
use ashpipe_reflect::DescriptorKind;
use smallvec::SmallVec;

use super::Commands;
use crate::error::ensure;
use crate::queue::Frame;
use crate::{Error, Image, Result, Target};

/// A pass that is being recorded; see [`Commands::render`].
#[derive(Debug)]
pub struct Pass<'p, 'd> {
    pub(super) commands: &'p mut Commands<'d>,
    targets: &'p [Target<'p>],
    pub(super) extent: vk::Extent2D,
    layers: u32,
    samples: Option<vk::SampleCountFlags>,
    /// The first draw's pipeline decides this, so the pass begins only then if it can.
    view_mask: Option<u32>,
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
        let shape =
            |image: &Image| (image.extent(), image.layer_count(), image.window().info.samples);
        let describe = |image: &Image| {
            let ([width, height, _], layers, samples) = shape(image);
            format!("{width} x {height} with {layers} layers and {} samples", samples.as_raw())
        };
        for other in images {
            ensure!(
                shape(first) == shape(other),
                "the targets differ in size, layers or samples: one is {}, but another {}",
                describe(first),
                describe(other)
            );
        }
        ensure!(
            targets.iter().filter(|target| !target.is_color()).count() <= 1,
            "a pass can have only one depth target"
        );
        let ([width, height, _], layers, samples) = shape(first);
        self.pass(targets, vk::Extent2D { width, height }, layers, Some(samples), record)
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
        self.require_graphics()?;
        self.device.require(Feature::DYNAMIC_RENDERING, "a pass")?;
        let (limits, core) = (self.device.gpu().limits(), self.device.gpu().limits().core());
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
            has_begun: false,
            open: None,
        };
        let value = record(&mut pass)?;
        // With no draw, the targets are still cleared.
        if !pass.has_begun {
            pass.commands.frame.tracker.abandon();
            pass.open(0)?;
        }
        pass.close()?;
        Ok(value)
    }

    pub(super) fn require_graphics(&self) -> Result {
        match self.device.queue().flags.contains(vk::QueueFlags::GRAPHICS) {
            true => Ok(()),
            false => {
                Err(Error::Unsupported(format!("{} has no graphics queue", self.device.name())))
            }
        }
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
        self.commands.frame.tracker.abandon();
        self.order()?;
        Ok(self.commands.raw())
    }

    /// Checks that `pipeline`, which has this state, can draw here.
    pub(super) fn check(&self, pipeline: &Pipeline, state: &GraphicsState) -> Result {
        if !self.commands.bound.has(pipeline) {
            check_no_input_attachments(pipeline)?;
        }
        let colors = self.targets.iter().filter(|target| target.is_color()).map(Target::format);
        let depth = self
            .targets
            .iter()
            .find(|target| !target.is_color())
            .map_or(vk::Format::UNDEFINED, Target::format);
        ensure!(
            colors.clone().eq(state.color_formats()),
            "the pipeline was built for the colour targets {:?}, but the pass has {:?}",
            state.color_formats().collect::<Vec<_>>(),
            colors.collect::<Vec<_>>()
        );
        ensure!(
            depth == state.depth_format(),
            "the pipeline was built for the depth target {:?}, but the pass has {depth:?}",
            state.depth_format()
        );
        if let Some(samples) = self.samples.filter(|_| {
            !state.dynamic_states().contains(&vk::DynamicState::RASTERIZATION_SAMPLES_EXT)
        }) {
            ensure!(
                samples == state.samples(),
                "the pipeline was built for {} samples, but the targets have {}",
                state.samples().as_raw(),
                samples.as_raw()
            );
        }
        let mask = state.view_mask();
        ensure!(
            self.view_mask.is_none_or(|own| own == mask),
            "the pipeline's view mask, {mask:#b}, is not that of the pass's first draw"
        );
        ensure!(
            self.targets.is_empty() || mask.unbounded_shr(self.layers) == 0,
            "the view mask {mask:#b} reaches past the targets' {} layers",
            self.layers
        );
        Ok(())
    }

    /// Opens or resumes the pass as the next draw and its declared needs call for, and meets those.
    pub(super) fn order_draw(&mut self, view_mask: u32) -> Result {
        // Vulkan clears and resolves only the layers of the view mask, so the rest need a turn.
        if !self.has_begun && self.would_skip_layers(view_mask) {
            self.open(0)?;
        }
        let earlier = self.view_mask.replace(view_mask);
        self.order().inspect_err(|_| self.view_mask = earlier)
    }

    fn would_skip_layers(&self, view_mask: u32) -> bool {
        view_mask != 0
            && view_mask.count_ones() < self.layers
            && self.targets.iter().any(Target::changes_by_itself)
    }

    fn order(&mut self) -> Result {
        let view_mask = self.view_mask.unwrap_or(0);
        if let Some(open) = self.open
            && (open.view_mask != view_mask || self.commands.frame.tracker.conflicts_with_pass())
        {
            self.close()?;
        }
        let lead = match self.open {
            Some(open) => open.lead,
            None => self.open(view_mask)?,
        };
        self.commands.record_barriers(lead);
        Ok(())
    }

    /// Returns the command buffer that takes the barriers.
    fn open(&mut self, view_mask: u32) -> Result<vk::CommandBuffer> {
        let cmd = &mut *self.commands;
        let (mut colors, mut depth, mut stencil) = (SmallVec::<[_; 4]>::new(), None, None);
        for target in self.targets {
            let info = target.raw(self.has_begun)?;
            let aspects =
                target.image.map_or(Aspect::COLOR, |image| image.window().format.aspects());
            colors.extend(aspects.contains(Aspect::COLOR).then_some(info));
            depth = depth.or(aspects.contains(Aspect::DEPTH).then_some(info));
            stencil = stencil.or(aspects.contains(Aspect::STENCIL).then_some(info));
        }
        let mut info = vk::RenderingInfo::default()
            .render_area(self.extent.into())
            .layer_count(self.layers)
            .view_mask(view_mask)
            .color_attachments(&colors);
        info = depth.iter().fold(info, vk::RenderingInfo::depth_attachment);
        info = stencil.iter().fold(info, vk::RenderingInfo::stencil_attachment);

        let needs = self.targets.iter().flat_map(Target::needs);
        let Frame { tracker, barriers, .. } = &mut *cmd.frame;
        let gpu = cmd.device.gpu();
        let opened = tracker.open_pass(barriers, |tracker| {
            needs.into_iter().try_for_each(|(image, region, need)| {
                tracker.need_target(gpu, &image.window().object, &region, need)
            })
        });
        let begun = opened.and_then(|()| cmd.device.queue().with_room(|| Ok(cmd.frame.begin()?)));
        let buffer = begun.inspect_err(|_| {
            // The targets may count as used already, so their barriers must still be recorded.
            cmd.frame.tracker.abandon();
            cmd.frame.tracker.close_pass();
            cmd.record_barriers(cmd.buffer);
        })?;
        self.targets
            .iter()
            .flat_map(Target::needs)
            .for_each(|(image, ..)| cmd.frame.keep(&image.view));
        // SAFETY: the targets were checked, the frame holds them, and the barriers that put them in
        // these layouts go in the buffer before this one.
        unsafe { cmd.device.raw().cmd_begin_rendering(buffer, &info) };
        cmd.bound.forget();
        let lead = std::mem::replace(&mut cmd.buffer, buffer);
        self.has_begun = true;
        self.open = Some(Open { lead, view_mask });
        Ok(lead)
    }

    fn close(&mut self) -> Result {
        let Some(Open { lead, .. }) = self.open.take() else { return Ok(()) };
        let cmd = &mut *self.commands;
        cmd.frame.tracker.close_pass();
        // SAFETY: the pass is open in the current buffer, and `lead` is open with none.
        unsafe {
            cmd.device.raw().cmd_end_rendering(cmd.buffer);
            Ok(cmd.frame.end(lead)?)
        }
    }
}

/// An input attachment must be one of the pass's own targets (09595), and those no draw may bind.
fn check_no_input_attachments(pipeline: &Pipeline) -> Result {
    for binding in pipeline.entry_points().flat_map(|entry| entry.bindings()) {
        ensure!(
            binding.kind() != DescriptorKind::InputAttachment,
            "{} is an input attachment, which can only be a target of its pass, and a draw here \
             cannot read those; declare it as a texture, or draw with ash",
            binding.resource()
        );
    }
    Ok(())
}

/// A pass whose recording failed still ends, so that later commands are valid.
impl Drop for Pass<'_, '_> {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            log::error!("a pass could not be ended: {error}");
        }
    }
}
