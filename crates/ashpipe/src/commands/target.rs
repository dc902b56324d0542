//! What a pass draws to.

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, PipelineStageFlags2 as Stages,
};
use ashpipe_layout::NumericType;

use crate::error::ensure;
use crate::track::Need;
use crate::{Clear, Image, Result};

/// An attachment of a pass, with its load, store and resolve operations. The image's format says
/// whether it takes colour, or depth and stencil.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Commands, Image, Target};
/// # fn f(cmd: &mut Commands, samples: &Image, depth: &Image, frame: &Image) -> ashpipe::Result {
/// let color = Target::clear(samples, [0.0; 4]).resolve(frame).discard();
/// cmd.render(&[color, Target::clear(depth, 1.0).discard()], |pass| Ok(()))
/// # }
/// ```
#[doc(alias("VkRenderingAttachmentInfo", "attachment"))]
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Target<'a> {
    pub(super) image: Option<&'a Image>,
    start: Start,
    is_discarded: bool,
    pub(super) resolve: Option<&'a Image>,
}

/// What a pass does with a target's contents when it begins.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    Keep,
    ReadOnly,
    Overwrite,
    Clear(Clear),
}

impl<'a> Target<'a> {
    /// An unused colour attachment, for a location whose format in the pipelines is `UNDEFINED`.
    pub const NONE: Self =
        Self { image: None, start: Start::Keep, is_discarded: false, resolve: None };

    /// Creates a target with the `loadOp` `LOAD`: the pass draws over what `image` holds.
    #[doc(alias = "loadOp")]
    pub fn keep(image: &'a Image) -> Self {
        Self { image: Some(image), ..Self::NONE }
    }

    /// Creates a target with the `loadOp` `CLEAR`. Every layer is cleared, whatever the pipelines'
    /// view mask.
    #[doc(alias = "clearValue")]
    pub fn clear(image: &'a Image, value: impl Into<Clear>) -> Self {
        Self { start: Start::Clear(value.into()), ..Self::keep(image) }
    }

    /// Creates a target with the `loadOp` `DONT_CARE`, which saves a tiling GPU reading it. What
    /// the draws do not cover of the render area is undefined afterwards.
    pub fn overwrite(image: &'a Image) -> Self {
        Self { start: Start::Overwrite, ..Self::keep(image) }
    }

    /// Creates a depth and stencil target that draws test against but cannot write, with the
    /// `storeOp` `NONE`.
    ///
    /// They can also sample it, if it is [described for
    /// that](crate::ImageDescription::sampled_while_tested).
    pub fn read_only(image: &'a Image) -> Self {
        Self { start: Start::ReadOnly, ..Self::keep(image) }
    }

    /// Sets `storeOp` to `DONT_CARE`, which saves a tiling GPU writing the image. The default is
    /// `STORE`. The render area is undefined afterwards, but is still [resolved](Self::resolve).
    ///
    /// Such a pass cannot end and resume, so a draw that needs a barrier against an earlier one
    /// is refused, unless that is for an input attachment.
    #[doc(alias = "storeOp")]
    pub fn discard(self) -> Self {
        Self { is_discarded: true, ..self }
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.start == Start::ReadOnly
    }

    pub(super) fn is_input(&self) -> bool {
        self.image.is_some_and(|image| image.view_info().purpose.is_input)
    }

    /// Its image, if that is discarded.
    pub(super) fn discarded(&self) -> Option<&'a Image> {
        self.image.filter(|_| self.is_discarded)
    }

    /// Sets `resolveImageView`: at the end of the pass, a multisampled target is averaged into
    /// `image`. Of integers, depth and stencil, the first sample is taken. By default nothing is
    /// resolved.
    #[doc(alias("resolveImageView", "resolveMode"))]
    pub fn resolve(self, image: &'a Image) -> Self {
        Self { resolve: Some(image), ..self }
    }

    /// Whether a pass changes it, or what it resolves to, even where nothing is drawn.
    pub(super) fn changes_by_itself(&self) -> bool {
        self.is_cleared() || self.resolve.is_some()
    }

    pub(super) fn is_cleared(&self) -> bool {
        matches!(self.start, Start::Clear(_))
    }

    pub(super) fn is_color(&self) -> bool {
        self.image.is_none_or(|image| image.view_info().aspect == Aspect::COLOR)
    }

    pub(super) fn format(&self) -> vk::Format {
        match self.image {
            Some(image) => image.format(),
            None => vk::Format::UNDEFINED,
        }
    }

    /// All the aspects of its format, whichever of them its view shows.
    pub(super) fn aspects(&self) -> Aspect {
        match self.image {
            Some(image) => image.view_info().format.aspects(),
            None => Aspect::COLOR,
        }
    }

    /// The image that is drawn to, and the one that it resolves to.
    pub(super) fn images(&self) -> impl Iterator<Item = &'a Image> + use<'a> {
        self.image.into_iter().chain(self.resolve)
    }

    /// Each of its [images](Self::images), with what the pass needs of it.
    pub(super) fn needs(&self) -> impl Iterator<Item = (&'a Image, Need)> + use<'a> {
        let drawn = self.image.map(|image| (image, need_of(image, self.is_read_only())));
        let resolved = self.resolve.map(|image| (image, need_of(image, false)));
        drawn.into_iter().chain(resolved)
    }

    /// Checks the target by itself, and describes it to Vulkan for one `stretch` of the pass.
    pub(super) fn raw(&self, stretch: Stretch) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let Some(image) = self.image else { return Ok(Default::default()) };
        self.check(image)?;
        let view = image.view_info();
        // The default operations are to load and to store, which a pass that resumes relies on.
        let mut info = vk::RenderingAttachmentInfo::default()
            .image_view(image.raw_view())
            .image_layout(view.target_layout(self.is_read_only()));
        match self.start {
            // Even storing what was loaded counts as a write.
            Start::ReadOnly => info.store_op = vk::AttachmentStoreOp::NONE,
            Start::Overwrite if stretch.is_first => info.load_op = vk::AttachmentLoadOp::DONT_CARE,
            Start::Clear(clear) if stretch.is_first => {
                info.load_op = vk::AttachmentLoadOp::CLEAR;
                info.clear_value = clear.raw(view)?;
            }
            _ => {}
        }
        if self.is_discarded && stretch.may_be_last {
            info.store_op = vk::AttachmentStoreOp::DONT_CARE;
        }
        if let Some(resolved) = self.resolve {
            check_resolve(image, resolved)?;
            // Integers cannot be averaged, and for depth and stencil only the first sample is
            // offered by every device.
            let averages = self.is_color() && view.format.numeric() == NumericType::Float;
            let mode = if averages {
                vk::ResolveModeFlags::AVERAGE
            } else {
                vk::ResolveModeFlags::SAMPLE_ZERO
            };
            info = info
                .resolve_mode(mode)
                .resolve_image_view(resolved.raw_view())
                .resolve_image_layout(resolved.view_info().target_layout(false));
        }
        Ok(info)
    }

    fn check(&self, image: &Image) -> Result {
        let usage =
            if self.is_color() { Usage::COLOR_ATTACHMENT } else { Usage::DEPTH_STENCIL_ATTACHMENT };
        for image in self.images() {
            let view = image.view_info();
            view.check_usage(usage)?;
            let is_flat =
                view.region.levels.len() == 1 && view.view_type != vk::ImageViewType::TYPE_3D;
            ensure!(
                is_flat,
                InvalidTarget,
                "a target must be one mip level, and not 3D: take a view of {} with `mip_levels` \
                 or `slices`",
                view.object
            );
        }
        if self.is_read_only() {
            let object = &image.view_info().object;
            ensure!(
                !self.is_color(),
                InvalidTarget,
                "{object} has colour, but only depth and stencil can be read-only; use \
                 `Target::keep`"
            );
            ensure!(
                !self.is_discarded,
                InvalidTarget,
                "{object} is read-only, and so cannot be discarded"
            );
        }
        Ok(())
    }
}

/// What lies between one `vkCmdBeginRendering` and its end. A pass may take several.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub(super) is_first: bool,
    pub(super) may_be_last: bool,
}

fn need_of(image: &Image, is_read_only: bool) -> Need {
    let view = image.view_info();
    // Resolves count as colour output, even of depth.
    let mut stages = Stages::COLOR_ATTACHMENT_OUTPUT;
    if view.aspect != Aspect::COLOR {
        stages |= Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS;
    }
    if is_read_only || view.purpose.is_input {
        stages |= Stages::FRAGMENT_SHADER;
    }
    Need::new(stages, !is_read_only).in_layout(view.target_layout(is_read_only))
}

fn check_resolve(image: &Image, resolved: &Image) -> Result {
    let is_single =
        |image: &Image| image.view_info().image_info.samples == vk::SampleCountFlags::TYPE_1;
    ensure!(
        !is_single(image) && is_single(resolved),
        InvalidTarget,
        "only a multisampled target resolves, and only to a single-sampled image, but {} has {} \
         samples and {} has {}",
        image.view_info().object,
        image.view_info().image_info.samples.as_raw(),
        resolved.view_info().object,
        resolved.view_info().image_info.samples.as_raw()
    );
    ensure!(
        image.format() == resolved.format(),
        InvalidTarget,
        "a target of {:?} cannot resolve to an image of {:?}: {} and {} must have one format",
        image.format(),
        resolved.format(),
        image.view_info().object,
        resolved.view_info().object
    );
    Ok(())
}
