//! Images and their views, which are one type.

mod checks;
mod description;
mod formats;
mod host;
mod rect;
mod view;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect, ImageViewType as ViewType};
use ashpipe_pipeline::Feature;

pub use self::description::ImageDescription;
use self::formats::check_viewable;
pub(crate) use self::formats::image_format;
pub use self::rect::ImageRect;
pub(crate) use self::view::{Purpose, View, ViewInfo};
use super::{Object, Region};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::{Device, Result};

/// A `VkImage` with its memory, seen through a `VkImageView`. Clones share both.
///
/// A new image shows all of itself. [`mip_levels`](Self::mip_levels), [`layer`](Self::layer) and
/// the like return other views of it, which are images too. Copies use a view's first mip level,
/// and a target must have only one.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, ImageDescription, vk};
/// # fn f(device: &Device) -> ashpipe::Result {
/// let description = ImageDescription::new(vk::Format::R8_UNORM, [2, 2]).mip_levels(2);
/// let image = device.image_from(description, &[0u8, 0, 200, 200])?;
/// assert_eq!(image.mip_levels(1..2)?.read::<u8>()?, [100]);
/// # Ok(()) }
/// ```
#[doc(alias("VkImage", "VkImageView"))]
#[derive(Clone)]
pub struct Image {
    pub(crate) view: Arc<View>,
    pub(crate) device: Device,
}

impl Image {
    /// A view of all of an image, which was created with `image_info`.
    pub(crate) fn whole(
        device: &Device,
        object: Arc<Object>,
        image: vk::Image,
        image_info: vk::ImageCreateInfo<'static>,
        purpose: Purpose,
        view_type: ViewType,
    ) -> Result<Self> {
        let view_format = image_info.format;
        let format = image_format(view_format)?;
        // A view that shaders read can show depth or stencil, but not both.
        let aspect =
            if format.aspects().contains(Aspect::DEPTH) { Aspect::DEPTH } else { format.aspects() };
        let view = ViewInfo {
            object,
            image,
            image_info,
            purpose,
            view_format,
            format,
            features: device.image_features(view_format, image_info.tiling),
            swizzle: None,
            region: Region { levels: 0..image_info.mip_levels, layers: 0..image_info.array_layers },
            slices: None,
            aspect,
            view_type,
        };
        Self::with_view(device, view)
    }

    fn with_view(device: &Device, view: ViewInfo) -> Result<Self> {
        Ok(Self { view: Arc::new(View::new(device, view)?), device: device.clone() })
    }

    pub(crate) fn view_info(&self) -> &ViewInfo {
        &self.view.info
    }

    /// Creates a view of a range of this view's mip levels.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if the range is empty, or not within this view. It can also fail
    /// [as the device can](crate::Device#errors).
    #[doc(alias("baseMipLevel", "levelCount"))]
    pub fn mip_levels(&self, levels: Range<u32>) -> Result<Self> {
        let mut view = self.view_info().clone();
        view.region.levels = self.narrowed(&view.region.levels, levels, "mip levels")?;
        Self::with_view(&self.device, view)
    }

    /// Creates a view of one of this view's layers or cube faces, as an image that is no array.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if this view has no such layer. It can also fail [as the device
    /// can](crate::Device#errors).
    pub fn layer(&self, layer: u32) -> Result<Self> {
        let view = self.view_info();
        // The view types for 1D, 2D and 3D have the numbers of those image types.
        let mut plain = ViewType::from_raw(view.image_info.image_type.as_raw());
        if view.slices.is_some() {
            plain = ViewType::TYPE_2D;
        }
        self.layers(layer..layer.saturating_add(1), plain)
    }

    /// Creates a view of a range of this view's layers, with `view_type`, such as an array or
    /// cubes.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the range is empty, or not within this view.
    /// - [`ErrorCode::InvalidView`] if `view_type` does not suit the image, or that many layers.
    /// - [`ErrorCode::MissingFeature`] for an array of cubes without `imageCubeArray`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias("baseArrayLayer", "layerCount", "vkCreateImageView"))]
    pub fn layers(&self, layers: Range<u32>, view_type: vk::ImageViewType) -> Result<Self> {
        let mut view = ViewInfo { view_type, ..self.view_info().clone() };
        let layers = self.narrowed(view.layers(), layers, "layers")?;
        match &mut view.slices {
            Some(slices) => *slices = layers,
            None => view.region.layers = layers,
        }
        Self::with_view(&self.device, view)
    }

    /// Creates a view of a range of depths of a 3D image's first mip level, as the layers of a
    /// target.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::InvalidView`] if the image is not [sliced](ImageDescription::sliced).
    /// - [`ErrorCode::OutOfRange`] if the range is empty, or not within this view.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    pub fn slices(&self, depths: Range<u32>) -> Result<Self> {
        let mut view = self.view_info().clone();
        let is_sliced =
            view.image_info.flags.contains(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE);
        ensure!(
            is_sliced,
            InvalidView,
            "{} has no slices: describe a 3D image with `.sliced()`",
            view.object
        );
        let all = view.slices.clone().unwrap_or(0..self.extent()[2]);
        view.view_type =
            if depths.len() == 1 { ViewType::TYPE_2D } else { ViewType::TYPE_2D_ARRAY };
        view.slices = Some(self.narrowed(&all, depths, "slices")?);
        view.region.levels.end = view.region.levels.start + 1;
        Self::with_view(&self.device, view)
    }

    /// Creates a view of the same bits in another format.
    ///
    /// It has those of the image's usages that the format supports, and cannot be blitted or
    /// cleared outside a pass.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::InvalidView`] if `format` is not one of the image's [view
    ///   formats](ImageDescription::view_formats).
    /// - [`ErrorCode::UnsupportedFormat`] if it belongs to an extension.
    /// - [`ErrorCode::MissingFeature`] for other components, on a portability device without
    ///   `imageViewFormatReinterpretation`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    pub fn with_format(&self, format: vk::Format) -> Result<Self> {
        let mut view = self.view_info().clone();
        let own = view.image_info.format;
        let info = image_format(format)?;
        if format != own {
            check_viewable(own, format)?;
            let is_mutable = view.image_info.flags.contains(vk::ImageCreateFlags::MUTABLE_FORMAT);
            let listed = view.purpose.view_formats.as_deref();
            ensure!(
                is_mutable && listed.is_none_or(|listed| listed.contains(&format)),
                InvalidView,
                "{} cannot be viewed as {format:?}: describe it with `.view_formats(..)`",
                view.object
            );
            let own = image_format(own)?;
            if own.components() != info.components()
                || own.component_bits() != info.component_bits()
            {
                let reason = "a view with other components on a portability device";
                self.device.require(Feature::IMAGE_VIEW_FORMAT_REINTERPRETATION, reason)?;
            }
        }
        view.view_format = format;
        view.format = info;
        view.features = self.device.image_features(format, view.image_info.tiling);
        Self::with_view(&self.device, view)
    }

    /// Creates a view whose red, green, blue and alpha are these components of the image, or
    /// constants.
    ///
    /// It replaces any swizzle that this view has. Shaders can only sample it, and copies ignore
    /// the swizzle.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::InvalidArgument`] if Vulkan does not define one of `components`.
    /// - [`ErrorCode::MissingFeature`] on a portability device without `imageViewFormatSwizzle`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias = "VkComponentMapping")]
    pub fn swizzle(&self, components: [vk::ComponentSwizzle; 4]) -> Result<Self> {
        use vk::ComponentSwizzle as Swizzle;
        let mut view = self.view_info().clone();
        view.swizzle = None;
        for (given, own) in
            components.into_iter().zip([Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A])
        {
            let is_defined = (Swizzle::IDENTITY..=Swizzle::A).contains(&given);
            ensure!(is_defined, InvalidArgument, "{given:?} is not a swizzle that Vulkan defines");
            if given != own && given != Swizzle::IDENTITY {
                let [r, g, b, a] = components;
                view.swizzle = Some(vk::ComponentMapping { r, g, b, a });
            }
        }
        if view.swizzle.is_some() {
            let reason = "a swizzle on a portability device";
            self.device.require(Feature::IMAGE_VIEW_FORMAT_SWIZZLE, reason)?;
        }
        Self::with_view(&self.device, view)
    }

    /// Creates a view of the stencil aspect of a depth and stencil image, which otherwise shows its
    /// depth.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidView`] if the format has no stencil. It can also fail [as the device
    /// can](crate::Device#errors).
    #[doc(alias = "aspectMask")]
    pub fn stencil(&self) -> Result<Self> {
        ensure!(
            self.view_info().format.aspects().contains(Aspect::STENCIL),
            InvalidView,
            "{:?} has no stencil, so {} has no such view",
            self.format(),
            self.view_info().object
        );
        let view = ViewInfo { aspect: Aspect::STENCIL, ..self.view_info().clone() };
        Self::with_view(&self.device, view)
    }

    /// Turns `part`, which counts from the start of `all`, into levels or layers of the image.
    fn narrowed(&self, all: &Range<u32>, part: Range<u32>, what: &str) -> Result<Range<u32>> {
        let object = &self.view_info().object;
        let count = all.len();
        ensure!(
            !part.is_empty() && part.end as usize <= count,
            OutOfRange,
            "{what} {part:?} are not among the {count} of {object}"
        );
        Ok(all.start + part.start..all.start + part.end)
    }

    /// Returns the `VkImage`.
    pub fn raw(&self) -> vk::Image {
        self.view_info().image
    }

    /// Returns the `VkImageView`. It is null for an image that is only for copies.
    pub fn raw_view(&self) -> vk::ImageView {
        self.view.raw
    }

    /// Returns the view's format.
    pub fn format(&self) -> vk::Format {
        self.view_info().view_format
    }

    /// Returns the width, height and depth of the view's first mip level.
    pub fn extent(&self) -> [u32; 3] {
        self.view_info().extent(self.view_info().region.levels.start)
    }

    /// Returns the width and height of the view's first mip level.
    pub fn extent_2d(&self) -> [u32; 2] {
        let [width, height, _] = self.extent();
        [width, height]
    }

    /// Returns how many mip levels the view has.
    pub fn mip_level_count(&self) -> u32 {
        self.view_info().region.levels.len() as u32
    }

    /// Returns how many layers the view has.
    pub fn layer_count(&self) -> u32 {
        self.view_info().layers().len() as u32
    }

    /// Returns how many bytes the view's first mip level takes in a buffer, with no padding.
    pub fn size(&self) -> u64 {
        ImageRect::from(self).size()
    }

    /// Returns how many bytes all the view's mip levels take in a buffer, one after the other.
    pub fn size_of_levels(&self) -> u64 {
        self.whole_levels().map(|level| level.size()).sum()
    }
}

impl Device {
    fn image_features(
        &self,
        format: vk::Format,
        tiling: vk::ImageTiling,
    ) -> vk::FormatFeatureFlags2 {
        if tiling == vk::ImageTiling::OPTIMAL {
            return self.context().profile().format_features(format).image;
        }
        let mut features = vk::FormatProperties3::default();
        let mut head = vk::FormatProperties2::default().push_next(&mut features);
        // SAFETY: the device has Vulkan 1.3, which knows these structs and the format.
        unsafe {
            self.instance().get_physical_device_format_properties2(
                self.physical_device(),
                format,
                &mut head,
            )
        };
        features.linear_tiling_features
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("raw", &self.raw())
            .field("format", &self.format())
            .field("extent", &self.extent())
            .finish_non_exhaustive()
    }
}
