//! Images and their views, which are one type.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, ImageViewType as ViewType,
};
use ashpipe_layout::{Descriptor, FormatInfo};
use ashpipe_pipeline::Feature;

use super::{Object, Region};
use crate::error::{ensure, failed};
use crate::{Device, Result};

/// The layers that one cube takes.
pub(super) const CUBE_FACES: u32 = 6;

/// Which part of which image a view shows, and how.
#[derive(Clone)]
pub(crate) struct ViewInfo {
    pub(crate) object: Arc<Object>,
    pub(crate) image: vk::Image,
    pub(crate) image_info: vk::ImageCreateInfo<'static>,
    pub(crate) format: FormatInfo,
    pub(crate) features: vk::FormatFeatureFlags2,
    pub(crate) region: Region,
    pub(crate) aspect: Aspect,
    pub(crate) view_type: ViewType,
}

impl ViewInfo {
    /// An image that shaders can write stays in one layout for all their uses of it.
    pub(crate) fn shader_layout(&self) -> vk::ImageLayout {
        if self.image_info.usage.contains(Usage::STORAGE) {
            vk::ImageLayout::GENERAL
        } else {
            vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL
        }
    }

    pub(crate) fn range(&self) -> vk::ImageSubresourceRange {
        let Region { levels, layers } = &self.region;
        vk::ImageSubresourceRange {
            aspect_mask: self.aspect,
            base_mip_level: levels.start,
            level_count: levels.len() as u32,
            base_array_layer: layers.start,
            layer_count: layers.len() as u32,
        }
    }

    /// Its layers, at mip level `level` of the image.
    pub(crate) fn layers_at(&self, level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers {
            aspect_mask: self.aspect,
            mip_level: level,
            base_array_layer: self.region.layers.start,
            layer_count: self.region.layers.len() as u32,
        }
    }

    /// The size of mip level `level` of the image.
    pub(crate) fn extent(&self, level: u32) -> [u32; 3] {
        let vk::Extent3D { width, height, depth } = self.image_info.extent;
        [width, height, depth].map(|side| (side >> level).max(1))
    }

    pub(crate) fn check_single_sampled(&self) -> Result {
        ensure!(
            self.image_info.samples == vk::SampleCountFlags::TYPE_1,
            "{} is multisampled; resolve it first",
            self.object
        );
        Ok(())
    }

    pub(crate) fn check_usage(&self, usage: Usage) -> Result {
        ensure!(
            self.image_info.usage.contains(usage),
            "{} needs {usage:?} usage for this, but has {:?}",
            self.object,
            self.image_info.usage
        );
        Ok(())
    }

    /// Checks that the view's type suits the image, and the number of layers that it shows.
    fn check_type(&self) -> Result {
        let image_type = self.image_info.image_type;
        let layers = self.region.layers.len() as u32;
        let is_cube = self.image_info.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
        let fits = match self.view_type {
            ViewType::TYPE_1D => image_type == vk::ImageType::TYPE_1D && layers == 1,
            ViewType::TYPE_2D => image_type == vk::ImageType::TYPE_2D && layers == 1,
            ViewType::TYPE_3D => image_type == vk::ImageType::TYPE_3D,
            ViewType::TYPE_1D_ARRAY => image_type == vk::ImageType::TYPE_1D,
            ViewType::TYPE_2D_ARRAY => image_type == vk::ImageType::TYPE_2D,
            ViewType::CUBE => is_cube && layers == CUBE_FACES,
            ViewType::CUBE_ARRAY => is_cube && layers.is_multiple_of(CUBE_FACES),
            _ => false,
        };
        ensure!(
            fits,
            "{layers} layers of {}, which is {image_type:?}, cannot be viewed as {:?}",
            self.object,
            self.view_type
        );
        Ok(())
    }
}

/// A `VkImageView`, which holds its image.
pub(crate) struct View {
    pub(crate) info: ViewInfo,
    /// Null if the image is only for copies.
    pub(crate) raw: vk::ImageView,
    pub(super) descriptor: Descriptor,
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: sets and submissions hold this view for as long as they use it.
        unsafe { self.info.object.gpu.raw().destroy_image_view(self.raw, None) };
    }
}

/// A `VkImage` with its memory, seen through a `VkImageView`. Clones share both.
///
/// A new image shows all of itself. [`mip_levels`](Self::mip_levels), [`layer`](Self::layer) and
/// the like return other views of it, which serve wherever an image does. Copies and targets use a
/// view's first mip level.
#[derive(Clone)]
pub struct Image {
    pub(crate) view: Arc<View>,
    pub(super) device: Device,
}

impl Image {
    /// A view of all of an image, which was created with `image_info`.
    pub(crate) fn whole(
        device: &Device,
        object: Arc<Object>,
        image: vk::Image,
        image_info: vk::ImageCreateInfo<'static>,
        format: FormatInfo,
        features: vk::FormatFeatureFlags2,
        view_type: ViewType,
    ) -> Result<Self> {
        let region =
            Region { levels: 0..image_info.mip_levels, layers: 0..image_info.array_layers };
        // A view that shaders read can show depth or stencil, but not both.
        let aspect =
            if format.aspects().contains(Aspect::DEPTH) { Aspect::DEPTH } else { format.aspects() };
        let view =
            ViewInfo { object, image, image_info, format, features, region, aspect, view_type };
        Self::with_view(device, view)
    }

    fn with_view(device: &Device, view: ViewInfo) -> Result<Self> {
        view.check_type()?;
        if view.view_type == ViewType::CUBE_ARRAY {
            device.require(Feature::IMAGE_CUBE_ARRAY, "an array of cubes")?;
        }

        let create_info = vk::ImageViewCreateInfo::default()
            .image(view.image)
            .view_type(view.view_type)
            .format(view.image_info.format)
            .subresource_range(view.range());
        // Vulkan allows no view of an image that is only for copies.
        let is_only_for_copies =
            (Usage::TRANSFER_SRC | Usage::TRANSFER_DST).contains(view.image_info.usage);
        let raw = if is_only_for_copies {
            vk::ImageView::null()
        } else {
            device.queue().with_room(|| {
                // SAFETY: the view was checked against the image, which it holds.
                unsafe { device.raw().create_image_view(&create_info, None) }
                    .map_err(failed("vkCreateImageView"))
            })?
        };
        // SAFETY: the view was made from these infos, and is held with its descriptor. A null one
        // has no usage that would let it be bound.
        let descriptor =
            unsafe { Descriptor::image(raw, &view.image_info, &create_info, view.shader_layout()) };
        let descriptor = descriptor.with_format_features(view.features);
        let shared = Arc::new(View { info: view, raw, descriptor });
        Ok(Self { view: shared, device: device.clone() })
    }

    pub(crate) fn view_info(&self) -> &ViewInfo {
        &self.view.info
    }

    /// A view of some of this view's mip levels.
    pub fn mip_levels(&self, levels: Range<u32>) -> Result<Self> {
        let mut view = self.view_info().clone();
        view.region.levels = self.narrowed(&view.region.levels, levels, "mip levels")?;
        Self::with_view(&self.device, view)
    }

    /// A view of one of this view's layers, or faces, as a plain image.
    pub fn layer(&self, layer: u32) -> Result<Self> {
        // The view types for 1D, 2D and 3D have the numbers of those image types.
        let plain = ViewType::from_raw(self.view_info().image_info.image_type.as_raw());
        self.layers(layer..layer.saturating_add(1), plain)
    }

    /// A view of some of this view's layers, as an array or as cubes.
    pub fn layers(&self, layers: Range<u32>, view_type: vk::ImageViewType) -> Result<Self> {
        let mut view = ViewInfo { view_type, ..self.view_info().clone() };
        view.region.layers = self.narrowed(&view.region.layers, layers, "layers")?;
        Self::with_view(&self.device, view)
    }

    /// A view of the stencil of a depth and stencil image, which otherwise shows its depth.
    pub fn stencil(&self) -> Result<Self> {
        ensure!(
            self.view_info().format.aspects().contains(Aspect::STENCIL),
            "{:?} has no stencil",
            self.format()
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
            "{what} {part:?} are not among the {count} of {object}"
        );
        Ok(all.start + part.start..all.start + part.end)
    }

    /// The image's Vulkan handle.
    pub fn raw(&self) -> vk::Image {
        self.view_info().image
    }

    /// The view's Vulkan handle. It is null for an image that is only for copies.
    pub fn raw_view(&self) -> vk::ImageView {
        self.view.raw
    }

    /// The format.
    pub fn format(&self) -> vk::Format {
        self.view_info().image_info.format
    }

    /// The width, height and depth of the view's first mip level.
    pub fn extent(&self) -> [u32; 3] {
        self.view_info().extent(self.view_info().region.levels.start)
    }

    /// The width and height of the view's first mip level.
    pub fn extent_2d(&self) -> [u32; 2] {
        let [width, height, _] = self.extent();
        [width, height]
    }

    /// How many mip levels the view has.
    pub fn mip_level_count(&self) -> u32 {
        self.view_info().region.levels.len() as u32
    }

    /// How many layers the view has.
    pub fn layer_count(&self) -> u32 {
        self.view_info().region.layers.len() as u32
    }

    /// The bytes that the view's first mip level takes in a buffer, with no padding.
    pub fn size(&self) -> u64 {
        let extent = self.extent();
        let block_extent = self.view_info().format.block_extent();
        let mut size = u64::from(self.layer_count()) * u64::from(self.block_size());
        for axis in 0..3 {
            // A compressed block is stored whole, even where the image ends within it.
            size *= u64::from(extent[axis].div_ceil(block_extent[axis]));
        }
        size
    }

    /// The bytes that a texel, or a compressed block, takes in a buffer.
    pub(crate) fn block_size(&self) -> u32 {
        let format = self.view_info().format;
        // Depth and stencil are copied apart, and 24 bits of depth take 32.
        match self.view_info().aspect {
            Aspect::STENCIL => 1,
            Aspect::DEPTH => format.component_bits().next_power_of_two() / u8::BITS,
            _ => format.block_size(),
        }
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
