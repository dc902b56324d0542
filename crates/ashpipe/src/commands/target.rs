//! What a pass draws to.

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, PipelineStageFlags2 as Stages,
};
use ashpipe_layout::NumericType;

use crate::error::ensure;
use crate::queue::{Need, Region};
use crate::resource::Window;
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

macro_rules! clear_from {
    ($($source:ty => $make:expr,)*) => {$(
        impl From<$source> for Clear {
            fn from(value: $source) -> Self {
                $make(value)
            }
        }
    )*};
}
clear_from! {
    [f32; 4] => Self::Float,
    [i32; 4] => Self::Signed,
    [u32; 4] => Self::Unsigned,
    f32 => |depth| Self::DepthStencil(depth, 0),
}

impl Clear {
    /// As Vulkan takes it, if it suits the image's format.
    pub(super) fn raw(self, window: &Window) -> Result<vk::ClearValue> {
        let value = if window.format.component_bits() == 64 { self.widened(window)? } else { self };
        let color = |color| vk::ClearValue { color };
        Ok(match (value, (window.aspect == Aspect::COLOR).then(|| window.format.numeric())) {
            (Self::Float(float32), Some(NumericType::Float)) => {
                color(vk::ClearColorValue { float32 })
            }
            (Self::Signed(int32), Some(NumericType::Signed)) => {
                color(vk::ClearColorValue { int32 })
            }
            (Self::Unsigned(uint32), Some(NumericType::Unsigned)) => {
                color(vk::ClearColorValue { uint32 })
            }
            (Self::DepthStencil(depth @ 0.0..=1.0, stencil), None) => {
                vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } }
            }
            _ => {
                return Err(Error::Usage(format!(
                    "{} is {:?}, and cannot be cleared to {self:?}",
                    window.object, window.info.format
                )));
            }
        })
    }

    /// Vulkan reads the four numbers of a 64-bit format's value as the halves of two.
    fn widened(self, window: &Window) -> Result<Self> {
        ensure!(
            window.format.components() <= 2,
            "{} is {:?}, and cannot be cleared: a clear value holds only two 64-bit components",
            window.object,
            window.info.format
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
            window.format.components() == 2 || halves[2..] == [0; 2] || halves == [u32::MAX; 4],
            "{} is {:?}, and cannot be cleared to {self:?}: give its halves, as [low, high, 0, 0]",
            window.object,
            window.info.format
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
    pub(super) resolve: Option<&'a Image>,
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
        self.image.is_none_or(|image| image.window().aspect == Aspect::COLOR)
    }

    pub(super) fn format(&self) -> vk::Format {
        self.image.map_or(vk::Format::UNDEFINED, Image::format)
    }

    /// The target and what it resolves to, each with what the pass needs of it.
    pub(super) fn needs(&self) -> impl Iterator<Item = (&'a Image, Region, Need)> + use<'a> {
        // Resolves count as colour output, even of depth.
        let stages = match self.is_color() {
            true => Stages::COLOR_ATTACHMENT_OUTPUT,
            false => {
                Stages::EARLY_FRAGMENT_TESTS
                    | Stages::LATE_FRAGMENT_TESTS
                    | Stages::COLOR_ATTACHMENT_OUTPUT
            }
        };
        let need = Need::write(stages).in_layout(self.layout());
        self.image
            .into_iter()
            .chain(self.resolve)
            .map(move |image| (image, image.window().region.clone(), need))
    }

    fn layout(&self) -> vk::ImageLayout {
        match self.is_color() {
            true => vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
            false => vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        }
    }

    /// Checks the target by itself. A pass that resumes does not clear again.
    pub(super) fn raw(&self, resumes: bool) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let Some(image) = self.image else { return Ok(Default::default()) };
        let usage =
            if self.is_color() { Usage::COLOR_ATTACHMENT } else { Usage::DEPTH_STENCIL_ATTACHMENT };
        for window in [image].into_iter().chain(self.resolve).map(Image::window) {
            window.check_usage(usage)?;
            let is_flat =
                window.region.levels.len() == 1 && window.view_type != vk::ImageViewType::TYPE_3D;
            ensure!(
                is_flat,
                "a target must be one mip level, and not 3D: take a view of {} with `mip_levels`",
                window.object
            );
        }
        let mut info = vk::RenderingAttachmentInfo::default()
            .image_view(image.raw_view())
            .image_layout(self.layout());
        if let Some(clear) = self.clear.filter(|_| !resumes) {
            info =
                info.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(clear.raw(image.window())?);
        }
        if let Some(resolved) = self.resolve {
            let is_single =
                |image: &Image| image.window().info.samples == vk::SampleCountFlags::TYPE_1;
            let shape = |image: &Image| (image.format(), image.extent(), image.layer_count());
            ensure!(
                !is_single(image) && is_single(resolved),
                "only a multisampled target resolves, and only to a single-sampled image"
            );
            ensure!(
                shape(image) == shape(resolved),
                "a target of {:?} cannot resolve to an image of {:?}",
                shape(image),
                shape(resolved)
            );
            let averages = self.is_color() && image.window().format.numeric() == NumericType::Float;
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
