//! Starting a pass, once its targets are found to go together.

use ash::vk;
use ashpipe_pipeline::Feature;

use super::Pass;
use super::checks::labels;
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{ensure, misuse};
use crate::{Commands, Image, Result, Target};

/// What a pass draws to of its targets.
#[derive(Clone, Copy, Debug)]
pub(in crate::commands) struct Frame {
    pub(in crate::commands) area: vk::Rect2D,
    pub(super) layers: u32,
    /// `None` if it has no targets.
    pub(super) samples: Option<vk::SampleCountFlags>,
}

impl<'d> Commands<'d> {
    /// Records a pass that draws to `targets`: colour targets in the order of their locations, and
    /// at most one for depth and stencil. They must all have one size, which is the render area.
    ///
    /// A draw that depends on an earlier one through a buffer or a storage image gets its barrier
    /// by the pass ending and resuming.
    ///
    /// So does each draw with an advanced blend, on a device without
    /// `advancedBlendCoherentOperations`. There the primitives of one draw must not overlap.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails, and:
    ///
    /// - [`ErrorCode::InvalidTarget`] if there is no image, or the targets differ in size, layers
    ///   or samples; if one is given twice, has several mip levels or is 3D; if two have depth; or
    ///   if one cannot be resolved or be read-only as it asks.
    /// - [`ErrorCode::MissingUsage`] if an image cannot be an attachment.
    /// - [`ErrorCode::WrongFormat`] if a clear value does not suit its target, or
    ///   [`ErrorCode::OutOfRange`] if it is a depth outside 0 to 1.
    /// - [`ErrorCode::LimitExceeded`] if the size, the layers or the colour targets are over the
    ///   device's limits.
    /// - [`ErrorCode::UnsupportedQueue`] if the queue has no graphics, or
    ///   [`ErrorCode::MissingFeature`] without `dynamicRendering`.
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias("vkCmdBeginRendering", "vkCmdEndRendering"))]
    pub fn render<T>(
        &mut self,
        targets: &[Target<'_>],
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        let first = first_image(targets)?;
        let shape = |image: &Image| (image.extent_2d(), image.layer_count());
        for target in targets {
            let Some(image) = target.image else { continue };
            ensure!(
                shape(first) == shape(image),
                InvalidTarget,
                "the targets differ in size or layers: one is {} ({}), but another {} ({}); \
                 `render_area` takes such targets",
                describe(first),
                first.view_info().object,
                describe(image),
                image.view_info().object
            );
            if let Some(resolved) = target.resolve {
                ensure!(
                    shape(image) == shape(resolved),
                    InvalidTarget,
                    "a target of {} ({}) cannot resolve to an image of {} ({})",
                    describe(image),
                    image.view_info().object,
                    describe(resolved),
                    resolved.view_info().object
                );
            }
        }
        self.render_area(targets, [0, 0], first.extent_2d(), record)
    }

    /// Records a pass, as [`render`](Self::render) does, whose render area starts at `offset` and
    /// spans `size`. Nothing else of the targets is cleared, drawn to, resolved or discarded.
    ///
    /// The targets may differ in size, if each has that area, and in layers, of which the pass
    /// takes as many as all have.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if the area is not within a target, or
    /// [`ErrorCode::InvalidArgument`] if it is empty. Otherwise it fails as
    /// [`render`](Self::render) does.
    #[doc(alias = "renderArea")]
    pub fn render_area<T>(
        &mut self,
        targets: &[Target<'_>],
        offset: [u32; 2],
        size: [u32; 2],
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        let samples_of = |image: &Image| image.view_info().image_info.samples;
        let first = first_image(targets)?;
        let mut layers = u32::MAX;
        for target in targets {
            if let Some(image) = target.image {
                ensure!(
                    samples_of(first) == samples_of(image),
                    InvalidTarget,
                    "the targets differ in samples: one has {} ({}), but another {} ({}); \
                     describe them with the same `.samples(..)`",
                    samples_of(first).as_raw(),
                    first.view_info().object,
                    samples_of(image).as_raw(),
                    image.view_info().object
                );
            }
            for image in target.images() {
                let sides = image.extent_2d();
                ensure!(
                    (0..2).all(|axis| offset[axis].saturating_add(size[axis]) <= sides[axis]),
                    OutOfRange,
                    "an area of {size:?} at {offset:?} is not within {}, which is {}",
                    image.view_info().object,
                    describe(image)
                );
                layers = layers.min(image.layer_count());
            }
        }
        ensure!(
            targets.iter().filter(|target| !target.is_color()).count() <= 1,
            InvalidTarget,
            "a pass can have only one depth target, but this has {}",
            labels(targets, |target| !target.is_color())
        );
        let frame =
            Frame { area: area_of(offset, size)?, layers, samples: Some(samples_of(first)) };
        self.pass(targets, frame, record)
    }

    /// Records a pass of this size with no attachments, whose shaders write only to buffers and
    /// storage images.
    ///
    /// Without `variableMultisampleRate`, the pass ends and resumes between pipelines of different
    /// sample counts.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidArgument`] if `size` is empty. Otherwise it fails as
    /// [`render`](Self::render) does.
    pub fn render_without_targets<T>(
        &mut self,
        size: [u32; 2],
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        self.pass(&[], Frame { area: area_of([0, 0], size)?, layers: 1, samples: None }, record)
    }

    fn pass<T>(
        &mut self,
        targets: &[Target<'_>],
        frame: Frame,
        record: impl FnOnce(&mut Pass<'_, 'd>) -> Result<T>,
    ) -> Result<T> {
        self.device.require_graphics()?;
        self.device.require(Feature::DYNAMIC_RENDERING, "a pass")?;
        let limits = self.device.gpu().limits();
        let core = limits.core();
        let colors = targets.iter().filter(|target| target.is_color()).count() as u32;
        let vk::Rect2D { offset, extent } = frame.area;
        let right = offset.x as u32 + extent.width;
        let bottom = offset.y as u32 + extent.height;
        for (what, value, name, limit) in [
            ("width", right, "maxFramebufferWidth", core.max_framebuffer_width),
            ("height", bottom, "maxFramebufferHeight", core.max_framebuffer_height),
            ("layer count", frame.layers, "maxFramebufferLayers", core.max_framebuffer_layers),
            ("colour target count", colors, "maxColorAttachments", core.max_color_attachments),
        ] {
            limits.check(value, (name, limit), |value| format!("a pass's {what} of {value}"))?;
        }

        let mut pass = Pass::new(self, targets, frame);
        let value = record(&mut pass)?;
        pass.finish()?;
        Ok(value)
    }
}

fn first_image<'t>(targets: &[Target<'t>]) -> Result<&'t Image> {
    match targets.iter().find_map(|target| target.image) {
        Some(image) => Ok(image),
        None => Err(misuse!(
            InvalidTarget,
            "a pass needs an image to draw to; for none, use `render_without_targets`"
        )),
    }
}

fn describe(image: &Image) -> String {
    let [width, height] = image.extent_2d();
    format!("{width} x {height} with {} layers", image.layer_count())
}

/// `offset` lies within an image.
fn area_of([x, y]: [u32; 2], [width, height]: [u32; 2]) -> Result<vk::Rect2D> {
    ensure!(
        width > 0 && height > 0,
        InvalidArgument,
        "a pass cannot be empty: this is {width} x {height}"
    );
    let offset = vk::Offset2D { x: x as i32, y: y as i32 };
    Ok(vk::Rect2D { offset, extent: vk::Extent2D { width, height } })
}
