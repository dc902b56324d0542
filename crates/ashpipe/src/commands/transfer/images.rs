//! Copies, blits and clears of images.

use ash::vk::{
    self, BufferUsageFlags, FormatFeatureFlags2 as Features, ImageAspectFlags as Aspect,
    ImageLayout as Layout, ImageUsageFlags as Usage,
};
use ashpipe_layout::NumericType;
use bytemuck::NoUninit;

use super::{READ, WRITE};
use crate::error::ensure;
use crate::queue::{Need, Region};
use crate::resource::{ViewInfo, WORD};
use crate::{BufferRange, Clear, Commands, Error, Image, Result};

const SOURCE: Layout = Layout::TRANSFER_SRC_OPTIMAL;
const DESTINATION: Layout = Layout::TRANSFER_DST_OPTIMAL;

/// One mip level of a view.
#[derive(Clone, Copy)]
struct Level<'a> {
    view: &'a ViewInfo,
    /// Counted from the first level of the image, not of the view.
    number: u32,
}

impl<'a> Level<'a> {
    fn first(image: &'a Image) -> Self {
        let view = image.view_info();
        Self { view, number: view.region.levels.start }
    }

    fn layers(self) -> vk::ImageSubresourceLayers {
        let vk::ImageSubresourceRange { aspect_mask, base_array_layer, layer_count, .. } =
            self.view.range();
        vk::ImageSubresourceLayers {
            aspect_mask,
            mip_level: self.number,
            base_array_layer,
            layer_count,
        }
    }

    fn extent(self) -> vk::Extent3D {
        let [width, height, depth] = self.view.extent(self.number);
        vk::Extent3D { width, height, depth }
    }

    fn corners(self) -> [vk::Offset3D; 2] {
        let [x, y, z] = self.view.extent(self.number).map(|side| side as i32);
        [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
    }

    fn check_single_sampled(self) -> Result {
        ensure!(
            self.view.image_info.samples == vk::SampleCountFlags::TYPE_1,
            "{} is multisampled; resolve it first",
            self.view.object
        );
        Ok(())
    }
}

impl Commands<'_> {
    /// Replaces an image's texels, in order with the other commands. They are copied now.
    pub fn write_image<T: NoUninit>(&mut self, image: &Image, texels: &[T]) -> Result {
        let view = image.view_info();
        let object = &view.object;
        let given = size_of_val(texels) as u64;
        let size = image.size();
        ensure!(
            given == size,
            "{object}, {:?} of {:?}, takes {size} bytes, but {given} were given",
            image.extent(),
            image.format()
        );
        let bytes: &[u8] = bytemuck::cast_slice(texels);
        // Only float depths can lie outside the range that Vulkan allows.
        if view.aspect == Aspect::DEPTH && view.format.component_bits() == 32 {
            for texel in bytes.chunks_exact(size_of::<f32>()) {
                let depth: f32 = bytemuck::pod_read_unaligned(texel);
                ensure!((0.0..=1.0).contains(&depth), "{object} is given depths outside 0 to 1");
            }
        }
        self.copy_buffer_to_image(&self.staged(bytes)?, image)
    }

    /// Fills an image with texels that lie in a buffer with no padding. Depths are trusted to be
    /// from 0 to 1.
    pub fn copy_buffer_to_image<'b>(
        &mut self,
        source: impl Into<BufferRange<'b>>,
        image: &Image,
    ) -> Result {
        let source = source.into();
        let region = self.texel_copy(source, image)?;
        self.ordered(|cmd| {
            cmd.need_buffer(source.buffer, READ)?;
            cmd.need_level(Level::first(image), WRITE)
        })?;
        // SAFETY: the region was checked, and the image is in this layout.
        unsafe {
            self.device.raw().cmd_copy_buffer_to_image(
                self.buffer,
                source.buffer.raw(),
                image.raw(),
                DESTINATION,
                &[region],
            )
        };
        Ok(())
    }

    /// Copies an image's texels to a buffer, with no padding.
    pub fn copy_image_to_buffer<'b>(
        &mut self,
        image: &Image,
        destination: impl Into<BufferRange<'b>>,
    ) -> Result {
        let destination = destination.into();
        let region = self.texel_copy(destination, image)?;
        let end = destination.start + image.size();
        destination.buffer.range(destination.start..end).writable(None)?;
        self.ordered(|cmd| {
            cmd.need_level(Level::first(image), READ)?;
            cmd.need_buffer(destination.buffer, WRITE)
        })?;
        // SAFETY: the region was checked, and the image is in this layout.
        unsafe {
            self.device.raw().cmd_copy_image_to_buffer(
                self.buffer,
                image.raw(),
                SOURCE,
                destination.buffer.raw(),
                &[region],
            )
        };
        Ok(())
    }

    /// Checks and describes a copy, in either direction, between `range` and `image`.
    fn texel_copy(&self, range: BufferRange, image: &Image) -> Result<vk::BufferImageCopy> {
        let bytes = range.checked(BufferUsageFlags::empty())?;
        let level = Level::first(image);
        level.check_single_sampled()?;
        // In a buffer, colours are aligned to their own size, and depth and stencil to a word.
        let alignment = if level.view.aspect == Aspect::COLOR {
            u64::from(image.block_size())
        } else {
            self.require_graphics()?;
            WORD
        };
        let needed = image.size();
        let given = bytes.end - bytes.start;
        ensure!(
            needed <= given,
            "{} takes {needed} bytes, but the buffer has {given}",
            level.view.object
        );
        ensure!(
            bytes.start.is_multiple_of(alignment),
            "texels of {:?} cannot start at byte {}",
            image.format(),
            bytes.start
        );
        Ok(vk::BufferImageCopy::default()
            .buffer_offset(bytes.start)
            .image_subresource(level.layers())
            .image_extent(level.extent()))
    }

    /// Copies an image to another of the same format, size, layers and samples.
    pub fn copy_image(&mut self, source: &Image, destination: &Image) -> Result {
        let shape = |image: &Image| {
            let view = image.view_info();
            let vk::ImageCreateInfo { format, image_type, samples, .. } = view.image_info;
            (format, view.aspect, image_type, image.extent(), image.layer_count(), samples)
        };
        ensure!(
            shape(source) == shape(destination),
            "an image of {:?} cannot be copied to one of {:?}",
            shape(source),
            shape(destination)
        );
        let from = Level::first(source);
        let to = Level::first(destination);
        self.order_levels(from, to)?;
        let region = vk::ImageCopy::default()
            .src_subresource(from.layers())
            .dst_subresource(to.layers())
            .extent(from.extent());
        // SAFETY: the images are alike, do not overlap, and are in these layouts.
        unsafe {
            self.device.raw().cmd_copy_image(
                self.buffer,
                source.raw(),
                SOURCE,
                destination.raw(),
                DESTINATION,
                &[region],
            )
        };
        Ok(())
    }

    /// Scales an image to fill another, converting its format. It filters linearly if it can.
    pub fn blit(&mut self, source: &Image, destination: &Image) -> Result {
        self.blit_level(Level::first(source), Level::first(destination))
    }

    /// Fills each mip level of a view after the first from the one before it.
    pub fn generate_mip_levels(&mut self, image: &Image) -> Result {
        let view = image.view_info();
        let levels = &view.region.levels;
        for number in levels.start + 1..levels.end {
            self.blit_level(Level { view, number: number - 1 }, Level { view, number })?;
        }
        Ok(())
    }

    fn check_blit(&self, from: Level, to: Level) -> Result {
        self.require_graphics()?;
        for (level, feature) in [(from, Features::BLIT_SRC), (to, Features::BLIT_DST)] {
            level.check_single_sampled()?;
            if !level.view.features.contains(feature) {
                return Err(Error::Unsupported(format!(
                    "{} lacks {feature:?} for {:?}",
                    self.device.name(),
                    level.view.image_info.format
                )));
            }
        }
        let from = from.view;
        let to = to.view;
        // Colours convert within one numeric type, but depth and stencil do not convert at all.
        let converts = from.format.numeric() == to.format.numeric()
            && from.aspect == to.aspect
            && (from.aspect == Aspect::COLOR || from.image_info.format == to.image_info.format);
        ensure!(
            converts && from.region.layers.len() == to.region.layers.len(),
            "{:?} cannot be blitted to {:?}: their types or layers differ",
            from.image_info.format,
            to.image_info.format
        );
        if from.image_info.image_type == vk::ImageType::TYPE_3D
            || to.image_info.image_type == vk::ImageType::TYPE_3D
        {
            ensure!(
                from.region.layers.start == 0 && to.region.layers.start == 0,
                "a 3D image can be blitted only to or from the first layer of another"
            );
        }
        Ok(())
    }

    fn blit_level(&mut self, from: Level, to: Level) -> Result {
        self.check_blit(from, to)?;
        // Vulkan filters neither integers, nor depth and stencil.
        let is_smooth = from.view.aspect == Aspect::COLOR
            && from.view.format.numeric() == NumericType::Float
            && from.view.features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
        let filter = if is_smooth { vk::Filter::LINEAR } else { vk::Filter::NEAREST };

        self.order_levels(from, to)?;
        let region = vk::ImageBlit {
            src_subresource: from.layers(),
            src_offsets: from.corners(),
            dst_subresource: to.layers(),
            dst_offsets: to.corners(),
        };
        // SAFETY: the formats allow it, and the images do not overlap and are in these layouts.
        unsafe {
            self.device.raw().cmd_blit_image(
                self.buffer,
                from.view.image,
                SOURCE,
                to.view.image,
                DESTINATION,
                &[region],
                filter,
            )
        };
        Ok(())
    }

    /// Clears every mip level and layer of a view, depth and stencil together.
    pub fn clear(&mut self, image: &Image, value: impl Into<Clear>) -> Result {
        let view = image.view_info();
        let value = value.into().raw(view)?;
        let is_color = view.aspect == Aspect::COLOR;
        ensure!(
            view.format.block_extent() == [1; 3],
            "{} is compressed, and cannot be cleared",
            view.object
        );
        view.check_usage(Usage::TRANSFER_DST)?;
        if !is_color {
            self.require_graphics()?;
        }
        self.ordered(|cmd| cmd.need_image(view, &view.region, WRITE.in_layout(DESTINATION)))?;
        let device = self.device.raw();
        // The view shows only one of depth and stencil, so the aspects are the format's.
        let ranges = [view.range().aspect_mask(view.format.aspects())];
        // SAFETY: the value was made for this format, and the image is in this layout.
        unsafe {
            if is_color {
                device.cmd_clear_color_image(
                    self.buffer,
                    view.image,
                    DESTINATION,
                    &value.color,
                    &ranges,
                );
            } else {
                device.cmd_clear_depth_stencil_image(
                    self.buffer,
                    view.image,
                    DESTINATION,
                    &value.depth_stencil,
                    &ranges,
                );
            }
        }
        Ok(())
    }

    /// Records the barriers for a transfer between two levels. Levels that overlap are refused, as
    /// they would need two layouts at once.
    fn order_levels(&mut self, from: Level, to: Level) -> Result {
        self.ordered(|cmd| {
            cmd.need_level(from, READ)?;
            cmd.need_level(to, WRITE)
        })
    }

    /// Declares that a transfer reads or writes `level`, in the layout for that.
    fn need_level(&mut self, level: Level, need: Need) -> Result {
        let Level { view, number } = level;
        let (usage, layout) = if need.writes {
            (Usage::TRANSFER_DST, DESTINATION)
        } else {
            (Usage::TRANSFER_SRC, SOURCE)
        };
        view.check_usage(usage)?;
        let region = Region { levels: number..number + 1, layers: view.region.layers.clone() };
        self.need_image(view, &region, need.in_layout(layout))
    }
}
