//! Images and their views, which are one type.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, ImageViewType as ViewType,
};
use ashpipe_layout::{Descriptor, FormatInfo};
use ashpipe_pipeline::Feature;
use bytemuck::{NoUninit, Pod};

use super::Object;
use crate::error::{ensure, failed};
use crate::queue::Region;
use crate::{Device, Memory, Result};

/// Which part of which image a view shows, and how.
#[derive(Clone)]
pub(crate) struct Window {
    pub(crate) object: Arc<Object>,
    pub(crate) image: vk::Image,
    pub(crate) info: vk::ImageCreateInfo<'static>,
    pub(crate) format: FormatInfo,
    pub(crate) features: vk::FormatFeatureFlags2,
    pub(crate) region: Region,
    pub(crate) aspect: Aspect,
    pub(crate) view_type: ViewType,
}

impl Window {
    /// An image that shaders can write stays in one layout for all their uses of it.
    pub(crate) fn shader_layout(&self) -> vk::ImageLayout {
        match self.info.usage.contains(Usage::STORAGE) {
            true => vk::ImageLayout::GENERAL,
            false => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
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

    /// The size of mip level `level` of the image.
    pub(crate) fn extent(&self, level: u32) -> [u32; 3] {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        [width, height, depth].map(|side| (side >> level).max(1))
    }

    pub(crate) fn check_usage(&self, usage: Usage) -> Result {
        let Self { object, info, .. } = self;
        ensure!(
            info.usage.contains(usage),
            "{object} needs {usage:?} usage for this, but has {:?}",
            info.usage
        );
        Ok(())
    }
}

pub(crate) struct View {
    pub(crate) window: Window,
    /// Null if the image is only for copies.
    pub(crate) raw: vk::ImageView,
    pub(super) descriptor: Descriptor,
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: sets and submissions hold this view for as long as they use it.
        unsafe { self.window.object.gpu.raw().destroy_image_view(self.raw, None) };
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
    device: Device,
}

impl Image {
    pub(crate) fn whole(
        device: &Device,
        object: Arc<Object>,
        image: vk::Image,
        info: vk::ImageCreateInfo<'static>,
        format: FormatInfo,
        features: vk::FormatFeatureFlags2,
        view_type: ViewType,
    ) -> Result<Self> {
        let region = Region { levels: 0..info.mip_levels, layers: 0..info.array_layers };
        let aspect =
            if format.aspects().contains(Aspect::DEPTH) { Aspect::DEPTH } else { format.aspects() };
        Self::through(
            device,
            Window { object, image, info, format, features, region, aspect, view_type },
        )
    }

    fn through(device: &Device, window: Window) -> Result<Self> {
        let Window { object, info, view_type, .. } = &window;
        let (layers, is_cube) = (
            window.region.layers.len(),
            info.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE),
        );
        let fits = match (*view_type, info.image_type) {
            (ViewType::TYPE_1D, vk::ImageType::TYPE_1D)
            | (ViewType::TYPE_2D, vk::ImageType::TYPE_2D) => layers == 1,
            (ViewType::TYPE_1D_ARRAY, vk::ImageType::TYPE_1D)
            | (ViewType::TYPE_2D_ARRAY, vk::ImageType::TYPE_2D) => true,
            (ViewType::TYPE_3D, vk::ImageType::TYPE_3D) => true,
            (ViewType::CUBE, _) => is_cube && layers == 6,
            (ViewType::CUBE_ARRAY, _) => is_cube && layers % 6 == 0,
            _ => false,
        };
        ensure!(
            fits,
            "{layers} layers of {object}, which is {:?}, cannot be viewed as {view_type:?}",
            info.image_type
        );
        if *view_type == ViewType::CUBE_ARRAY {
            device.require(Feature::IMAGE_CUBE_ARRAY, "an array of cubes")?;
        }

        let view_info = vk::ImageViewCreateInfo::default()
            .image(window.image)
            .view_type(*view_type)
            .format(info.format)
            .subresource_range(window.range());
        // SAFETY: the view was checked against the image, which it holds. A null one has no usage
        // that would let it be bound.
        let (raw, descriptor) = unsafe {
            let raw = match (Usage::TRANSFER_SRC | Usage::TRANSFER_DST).contains(info.usage) {
                true => vk::ImageView::null(),
                false => device.queue().with_room(|| {
                    let created = device.raw().create_image_view(&view_info, None);
                    created.map_err(failed("vkCreateImageView"))
                })?,
            };
            (raw, Descriptor::image(raw, info, &view_info, window.shader_layout()))
        };
        let descriptor = descriptor.with_format_features(window.features);
        Ok(Self { view: Arc::new(View { window, raw, descriptor }), device: device.clone() })
    }

    pub(crate) fn window(&self) -> &Window {
        &self.view.window
    }

    /// A view of some of this view's mip levels.
    pub fn mip_levels(&self, levels: Range<u32>) -> Result<Self> {
        let mut window = self.window().clone();
        window.region.levels = self.narrowed(&window.region.levels, levels, "mip levels")?;
        Self::through(&self.device, window)
    }

    /// A view of one of this view's layers, or faces, as a plain image.
    pub fn layer(&self, layer: u32) -> Result<Self> {
        let plain = ViewType::from_raw(self.window().info.image_type.as_raw());
        self.layers(layer..layer.saturating_add(1), plain)
    }

    /// A view of some of this view's layers, as an array or as cubes.
    pub fn layers(&self, layers: Range<u32>, view_type: vk::ImageViewType) -> Result<Self> {
        let mut window = Window { view_type, ..self.window().clone() };
        window.region.layers = self.narrowed(&window.region.layers, layers, "layers")?;
        Self::through(&self.device, window)
    }

    /// A view of the stencil of a depth and stencil image, which otherwise shows its depth.
    pub fn stencil(&self) -> Result<Self> {
        ensure!(
            self.window().format.aspects().contains(Aspect::STENCIL),
            "{:?} has no stencil",
            self.format()
        );
        Self::through(&self.device, Window { aspect: Aspect::STENCIL, ..self.window().clone() })
    }

    fn narrowed(&self, all: &Range<u32>, part: Range<u32>, what: &str) -> Result<Range<u32>> {
        let (object, count) = (&self.window().object, all.len());
        ensure!(
            !part.is_empty() && part.end as usize <= count,
            "{what} {part:?} are not among the {count} of {object}"
        );
        Ok(all.start + part.start..all.start + part.end)
    }

    /// The image's Vulkan handle.
    pub fn raw(&self) -> vk::Image {
        self.window().image
    }

    /// The view's Vulkan handle. It is null for an image that is only for copies.
    pub fn raw_view(&self) -> vk::ImageView {
        self.view.raw
    }

    /// The format.
    pub fn format(&self) -> vk::Format {
        self.window().info.format
    }

    /// The width, height and depth of the view's first mip level.
    pub fn extent(&self) -> [u32; 3] {
        self.window().extent(self.window().region.levels.start)
    }

    /// The width and height of the view's first mip level.
    pub fn extent_2d(&self) -> [u32; 2] {
        let [width, height, _] = self.extent();
        [width, height]
    }

    /// How many mip levels the view has.
    pub fn mip_level_count(&self) -> u32 {
        self.window().region.levels.len() as u32
    }

    /// How many layers the view has.
    pub fn layer_count(&self) -> u32 {
        self.window().region.layers.len() as u32
    }

    /// The bytes that the view's first mip level takes in a buffer, with no padding.
    pub fn size(&self) -> u64 {
        let blocks = self
            .extent()
            .into_iter()
            .zip(self.window().format.block_extent())
            .map(|(side, block)| side.div_ceil(block));
        blocks.chain([self.layer_count(), self.block_size()]).map(u64::from).product()
    }

    /// Depth and stencil are copied apart, and 24 bits of depth take 32.
    pub(crate) fn block_size(&self) -> u32 {
        match (self.window().aspect, self.window().format) {
            (Aspect::STENCIL, _) => 1,
            (Aspect::DEPTH, format) => format.component_bits().next_power_of_two() / 8,
            (_, format) => format.block_size(),
        }
    }

    /// Waits for submitted writes, and returns the texels, row by row and layer by layer.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let staging = self.device.staging_buffer(self.size(), Memory::Download)?;
        self.device.submit(|cmd| cmd.copy_image_to_buffer(self, &staging))?;
        staging.read()
    }

    /// Replaces the texels, after all that has been submitted and before all that will be.
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result {
        self.device.submit(|cmd| cmd.write_image(self, texels)).map(drop)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut debug = f.debug_struct("Image");
        debug
            .field("raw", &self.raw())
            .field("format", &self.format())
            .field("extent", &self.extent())
            .finish_non_exhaustive()
    }
}
