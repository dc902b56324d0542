//! What a pass draws to.

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, PipelineStageFlags2 as Stages,
};
use ashpipe_layout::NumericType;

use crate::error::ensure;
use crate::resource::ViewInfo;
use crate::track::Need;
use crate::{Error, Image, Result};

/// What an image is cleared to. Four numbers convert to a colour, and one `f32` to a depth.
///
/// For a format of 64-bit integers, the first two numbers are the halves of red, the low one first.
/// The other two are those of green, or zeros if there is none, unless every bit is set. A format
/// with more than two 64-bit components cannot be cleared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clear {
    /// For formats that shaders see as floats.
    Float([f32; 4]),
    /// For `SINT` formats.
    Signed([i32; 4]),
    /// For `UINT` formats.
    Unsigned([u32; 4]),
    /// A depth from 0 to 1, and a stencil value.
    DepthStencil(f32, u32),
}

impl From<[f32; 4]> for Clear {
    fn from(value: [f32; 4]) -> Self {
        Self::Float(value)
    }
}

impl From<[i32; 4]> for Clear {
    fn from(value: [i32; 4]) -> Self {
        Self::Signed(value)
    }
}

impl From<[u32; 4]> for Clear {
    fn from(value: [u32; 4]) -> Self {
        Self::Unsigned(value)
    }
}

impl From<f32> for Clear {
    fn from(value: f32) -> Self {
        Self::DepthStencil(value, 0)
    }
}

impl Clear {
    /// As Vulkan takes it, if it suits the image's format.
    pub(super) fn raw(self, view: &ViewInfo) -> Result<vk::ClearValue> {
        let value = if view.format.component_bits() == 64 { self.widened(view)? } else { self };
        let is_color = view.aspect == Aspect::COLOR;
        let numeric = view.format.numeric();
        Ok(match value {
            Self::Float(float32) if is_color && numeric == NumericType::Float => {
                vk::ClearValue { color: vk::ClearColorValue { float32 } }
            }
            Self::Signed(int32) if is_color && numeric == NumericType::Signed => {
                vk::ClearValue { color: vk::ClearColorValue { int32 } }
            }
            Self::Unsigned(uint32) if is_color && numeric == NumericType::Unsigned => {
                vk::ClearValue { color: vk::ClearColorValue { uint32 } }
            }
            Self::DepthStencil(depth, stencil) if !is_color && (0.0..=1.0).contains(&depth) => {
                vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } }
            }
            _ => {
                return Err(Error::Usage(format!(
                    "{} is {:?}, and cannot be cleared to {self:?}",
                    view.object, view.image_info.format
                )));
            }
        })
    }

    /// Vulkan reads the four numbers of a 64-bit format's value as the halves of two.
    fn widened(self, view: &ViewInfo) -> Result<Self> {
        ensure!(
            view.format.components() <= 2,
            "{} is {:?}, and cannot be cleared: a clear value holds only two 64-bit components",
            view.object,
            view.image_info.format
        );
        let halves = match self {
            Self::Float([red, green, ..]) => {
                return Ok(Self::Float(bytemuck::cast([f64::from(red), f64::from(green)])));
            }
            Self::Signed(halves) => halves.map(i32::cast_unsigned),
            Self::Unsigned(halves) => halves,
            Self::DepthStencil(..) => return Ok(self),
        };
        // Whoever gives more than red's halves means four components, and would get another red.
        ensure!(
            view.format.components() == 2 || halves[2..] == [0; 2] || halves == [u32::MAX; 4],
            "{} is {:?}, and cannot be cleared to {self:?}: give its halves, as [low, high, 0, 0]",
            view.object,
            view.image_info.format
        );
        Ok(self)
    }
}

/// An image that a pass draws to. Its format says whether it takes colour, or depth and stencil.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Target<'a> {
    pub(super) image: Option<&'a Image>,
    clear: Option<Clear>,
    resolve: Option<&'a Image>,
}

impl<'a> Target<'a> {
    /// Stands for a colour target whose format in the pipelines is `UNDEFINED`.
    pub const NONE: Self = Self { image: None, clear: None, resolve: None };

    /// Draws over what `image` holds.
    pub fn keep(image: &'a Image) -> Self {
        Self { image: Some(image), ..Self::NONE }
    }

    /// Clears `image` first: every layer of it, whatever the pipelines' view mask.
    pub fn clear(image: &'a Image, value: impl Into<Clear>) -> Self {
        Self { clear: Some(value.into()), ..Self::keep(image) }
    }

    /// At the end, averages a multisampled target into `image`. Of integers, depth and stencil the
    /// first sample is taken.
    pub fn resolve(self, image: &'a Image) -> Self {
        Self { resolve: Some(image), ..self }
    }

    /// Whether a pass changes it, or what it resolves to, even where nothing is drawn.
    pub(super) fn changes_by_itself(&self) -> bool {
        self.clear.is_some() || self.resolve.is_some()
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

    /// What the pass needs of each of its [images](Self::images).
    pub(super) fn need(&self) -> Need {
        // Resolves count as colour output, even of depth.
        let mut stages = Stages::COLOR_ATTACHMENT_OUTPUT;
        if !self.is_color() {
            stages |= Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS;
        }
        Need::write(stages).in_layout(self.layout())
    }

    fn layout(&self) -> vk::ImageLayout {
        if self.is_color() {
            vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL
        } else {
            vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL
        }
    }

    /// Checks the target by itself, and describes it to Vulkan. A pass that `resumes` does not
    /// clear again.
    pub(super) fn raw(&self, resumes: bool) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let Some(image) = self.image else { return Ok(Default::default()) };
        let usage =
            if self.is_color() { Usage::COLOR_ATTACHMENT } else { Usage::DEPTH_STENCIL_ATTACHMENT };
        for image in self.images() {
            let view = image.view_info();
            view.check_usage(usage)?;
            let is_flat =
                view.region.levels.len() == 1 && view.view_type != vk::ImageViewType::TYPE_3D;
            ensure!(
                is_flat,
                "a target must be one mip level, and not 3D: take a view of {} with `mip_levels`",
                view.object
            );
        }
        // The default operations are to load and to store, which a pass that resumes relies on.
        let mut info = vk::RenderingAttachmentInfo::default()
            .image_view(image.raw_view())
            .image_layout(self.layout());
        if let Some(clear) = self.clear
            && !resumes
        {
            let value = clear.raw(image.view_info())?;
            info = info.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(value);
        }
        if let Some(resolved) = self.resolve {
            check_resolve(image, resolved)?;
            // Integers cannot be averaged, and for depth and stencil only the first sample is
            // offered by every device.
            let averages =
                self.is_color() && image.view_info().format.numeric() == NumericType::Float;
            let mode = if averages {
                vk::ResolveModeFlags::AVERAGE
            } else {
                vk::ResolveModeFlags::SAMPLE_ZERO
            };
            info = info
                .resolve_mode(mode)
                .resolve_image_view(resolved.raw_view())
                .resolve_image_layout(self.layout());
        }
        Ok(info)
    }
}

fn check_resolve(image: &Image, resolved: &Image) -> Result {
    let is_single =
        |image: &Image| image.view_info().image_info.samples == vk::SampleCountFlags::TYPE_1;
    ensure!(
        !is_single(image) && is_single(resolved),
        "only a multisampled target resolves, and only to a single-sampled image"
    );
    let shape = |image: &Image| (image.format(), image.extent(), image.layer_count());
    ensure!(
        shape(image) == shape(resolved),
        "a target of {:?} cannot resolve to an image of {:?}",
        shape(image),
        shape(resolved)
    );
    Ok(())
}
