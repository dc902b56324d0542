//! Copies and clears.

use ash::vk::{
    self, BufferUsageFlags, FormatFeatureFlags2 as Features, ImageAspectFlags as Aspect,
    ImageLayout as Layout, ImageUsageFlags as Usage, PipelineStageFlags2 as Stages,
};
use ashpipe_layout::NumericType;
use bytemuck::NoUninit;

use super::Commands;
use crate::error::ensure;
use crate::queue::{Need, Region};
use crate::resource::Window;
use crate::{Buffer, BufferRange, Clear, Error, Image, Memory, Result};

/// The most that `vkCmdUpdateBuffer` takes.
const MAX_INLINE_WRITE: usize = 65536;

const READ: Need = Need { stages: Stages::ALL_TRANSFER, writes: false, layout: Layout::UNDEFINED };
const WRITE: Need = Need { writes: true, ..READ };
const SOURCE: Layout = Layout::TRANSFER_SRC_OPTIMAL;
const DESTINATION: Layout = Layout::TRANSFER_DST_OPTIMAL;

/// One mip level of a view.
#[derive(Clone, Copy)]
struct Level<'a>(&'a Window, u32);

impl<'a> Level<'a> {
    fn first(image: &'a Image) -> Self {
        Self(image.window(), image.window().region.levels.start)
    }

    fn layers(self) -> vk::ImageSubresourceLayers {
        let vk::ImageSubresourceRange { aspect_mask, base_array_layer, layer_count, .. } =
            self.0.range();
        vk::ImageSubresourceLayers { aspect_mask, mip_level: self.1, base_array_layer, layer_count }
    }

    fn extent(self) -> vk::Extent3D {
        let [width, height, depth] = self.0.extent(self.1);
        vk::Extent3D { width, height, depth }
    }

    fn corners(self) -> [vk::Offset3D; 2] {
        let [x, y, z] = self.0.extent(self.1).map(|side| side as i32);
        [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
    }

    fn check_single_sampled(self) -> Result {
        ensure!(
            self.0.info.samples == vk::SampleCountFlags::TYPE_1,
            "{} is multisampled; resolve it first",
            self.0.object
        );
        Ok(())
    }
}

impl Commands<'_> {
    /// Copies bytes to the start of `destination`, which must have room for them.
    pub fn copy_buffer<'b>(
        &mut self,
        source: impl Into<BufferRange<'b>>,
        destination: impl Into<BufferRange<'b>>,
    ) -> Result {
        self.copy_bytes(source.into(), destination.into(), None)
    }

    /// `data` is what `source` holds, if the host knows.
    fn copy_bytes(
        &mut self,
        source: BufferRange,
        destination: BufferRange,
        data: Option<&[u8]>,
    ) -> Result {
        let (from, to) = (
            source.checked(BufferUsageFlags::empty())?,
            destination.checked(BufferUsageFlags::empty())?,
        );
        let (size, room) = (from.end - from.start, to.end - to.start);
        ensure!(
            size <= room,
            "{size} bytes cannot be copied to {room} of {}",
            destination.buffer.object
        );
        let overlaps =
            source.buffer.raw() == destination.buffer.raw() && from.start.abs_diff(to.start) < size;
        ensure!(
            !overlaps,
            "bytes {from:?} of {} cannot be copied over themselves",
            source.buffer.object
        );
        destination.buffer.range(to.start..to.start + size).writable(data)?;
        if size > 0 {
            self.ordered(|cmd| {
                cmd.need_buffer(source.buffer, READ)
                    .and_then(|()| cmd.need_buffer(destination.buffer, WRITE))
            })?;
            let region = vk::BufferCopy { src_offset: from.start, dst_offset: to.start, size };
            // SAFETY: the ranges were checked, and every buffer can be copied.
            unsafe {
                self.device.raw().cmd_copy_buffer(
                    self.buffer,
                    source.buffer.raw(),
                    destination.buffer.raw(),
                    &[region],
                )
            };
        }
        Ok(())
    }

    /// Writes `data` at byte `offset`, in order with the other commands. The data is copied now.
    pub fn write<T: NoUninit>(&mut self, buffer: &Buffer, offset: u64, data: &[T]) -> Result {
        let data: &[u8] = bytemuck::cast_slice(data);
        let range = buffer.range(offset..offset.saturating_add(data.len() as u64));
        range.writable(Some(data))?;
        if !(1..=MAX_INLINE_WRITE).contains(&data.len())
            || !(range.start | range.end).is_multiple_of(4)
        {
            return self.copy_bytes(self.staged(data)?.range(..), range, Some(data));
        }
        self.ordered(|cmd| cmd.need_buffer(buffer, WRITE))?;
        // SAFETY: the range was checked, and is short and aligned.
        unsafe { self.device.raw().cmd_update_buffer(self.buffer, buffer.raw(), offset, data) };
        Ok(())
    }

    /// Sets every `u32` of a buffer or a range to `value`.
    pub fn fill<'b>(&mut self, destination: impl Into<BufferRange<'b>>, value: u32) -> Result {
        let destination = destination.into();
        let bytes = destination.writable(None)?;
        ensure!(
            (bytes.start | bytes.end) % 4 == 0,
            "bytes {bytes:?} cannot be filled: they are not whole words"
        );
        if bytes.is_empty() {
            Ok(())
        } else {
            self.fill_words(destination.buffer, bytes.start, bytes.end - bytes.start, value)
        }
    }

    /// Zeros a new buffer, with the padding up to its last word.
    pub(crate) fn fill_whole(&mut self, buffer: &Buffer) -> Result {
        self.fill_words(buffer, 0, vk::WHOLE_SIZE, 0)
    }

    fn fill_words(&mut self, buffer: &Buffer, offset: u64, size: u64, value: u32) -> Result {
        self.ordered(|cmd| cmd.need_buffer(buffer, WRITE))?;
        // SAFETY: both callers pass whole words within the buffer.
        unsafe {
            self.device.raw().cmd_fill_buffer(self.buffer, buffer.raw(), offset, size, value)
        };
        Ok(())
    }

    fn staged(&self, data: &[u8]) -> Result<Buffer> {
        let staging = self.device.staging_buffer(data.len() as u64, Memory::Upload)?;
        staging.write(0, data)?;
        Ok(staging)
    }

    /// Replaces an image's texels, in order with the other commands. They are copied now.
    pub fn write_image<T: NoUninit>(&mut self, image: &Image, texels: &[T]) -> Result {
        let (given, size, object) =
            (size_of_val(texels) as u64, image.size(), &image.window().object);
        ensure!(
            given == size,
            "{object}, {:?} of {:?}, takes {size} bytes, but {given} were given",
            image.extent(),
            image.format()
        );
        let bytes: &[u8] = bytemuck::cast_slice(texels);
        if image.window().aspect == Aspect::DEPTH && image.window().format.component_bits() == 32 {
            let mut depths = bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned::<f32>);
            ensure!(
                depths.all(|depth| (0.0..=1.0).contains(&depth)),
                "{object} is given depths outside 0 to 1"
            );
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
            cmd.need_buffer(source.buffer, READ)
                .and_then(|()| cmd.need_level(Level::first(image), WRITE))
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
        destination
            .buffer
            .range(destination.start..destination.start + image.size())
            .writable(None)?;
        self.ordered(|cmd| {
            cmd.need_level(Level::first(image), READ)
                .and_then(|()| cmd.need_buffer(destination.buffer, WRITE))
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

    fn texel_copy(&self, range: BufferRange, image: &Image) -> Result<vk::BufferImageCopy> {
        let (bytes, level) = (range.checked(BufferUsageFlags::empty())?, Level::first(image));
        level.check_single_sampled()?;
        let alignment = match level.0.aspect {
            Aspect::COLOR => image.block_size(),
            _ => self.require_graphics().map(|()| 4)?,
        };
        let (needed, given) = (image.size(), bytes.end - bytes.start);
        ensure!(
            needed <= given,
            "{} takes {needed} bytes, but the buffer has {given}",
            level.0.object
        );
        ensure!(
            bytes.start.is_multiple_of(alignment.into()),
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
            let Window { info, aspect, .. } = image.window();
            (
                info.format,
                *aspect,
                info.image_type,
                image.extent(),
                image.layer_count(),
                info.samples,
            )
        };
        ensure!(
            shape(source) == shape(destination),
            "an image of {:?} cannot be copied to one of {:?}",
            shape(source),
            shape(destination)
        );
        let (from, to) = (Level::first(source), Level::first(destination));
        self.ordered(|cmd| cmd.need_level(from, READ).and_then(|()| cmd.need_level(to, WRITE)))?;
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
        let window = image.window();
        window
            .region
            .levels
            .clone()
            .skip(1)
            .try_for_each(|level| self.blit_level(Level(window, level - 1), Level(window, level)))
    }

    fn blit_level(&mut self, from: Level, to: Level) -> Result {
        self.require_graphics()?;
        for (level, feature) in [(from, Features::BLIT_SRC), (to, Features::BLIT_DST)] {
            level.check_single_sampled()?;
            if !level.0.features.contains(feature) {
                return Err(Error::Unsupported(format!(
                    "{} lacks {feature:?} for {:?}",
                    self.device.name(),
                    level.0.info.format
                )));
            }
        }
        let is_color = from.0.aspect == Aspect::COLOR;
        let kind = |Level(window, _): Level| {
            (
                window.format.numeric(),
                window.aspect,
                (!is_color).then_some(window.info.format),
                window.region.layers.len(),
            )
        };
        ensure!(
            kind(from) == kind(to),
            "{:?} cannot be blitted to {:?}: their types or layers differ",
            from.0.info.format,
            to.0.info.format
        );
        let has_depth = |Level(window, _): Level| window.info.image_type == vk::ImageType::TYPE_3D;
        ensure!(
            !(has_depth(from) || has_depth(to))
                || from.0.region.layers.start + to.0.region.layers.start == 0,
            "a 3D image can be blitted only to or from the first layer of another"
        );
        let is_smooth = is_color
            && from.0.format.numeric() == NumericType::Float
            && from.0.features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
        let filter = if is_smooth { vk::Filter::LINEAR } else { vk::Filter::NEAREST };

        self.ordered(|cmd| cmd.need_level(from, READ).and_then(|()| cmd.need_level(to, WRITE)))?;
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
                from.0.image,
                SOURCE,
                to.0.image,
                DESTINATION,
                &[region],
                filter,
            )
        };
        Ok(())
    }

    /// Clears every mip level and layer of a view, depth and stencil together.
    pub fn clear(&mut self, image: &Image, value: impl Into<Clear>) -> Result {
        let window = image.window();
        let (value, is_color) = (value.into().raw(window)?, window.aspect == Aspect::COLOR);
        ensure!(
            window.format.block_extent() == [1; 3],
            "{} is compressed, and cannot be cleared",
            window.object
        );
        window.check_usage(Usage::TRANSFER_DST)?;
        if !is_color {
            self.require_graphics()?;
        }
        self.ordered(|cmd| cmd.need_image(window, &window.region, WRITE.in_layout(DESTINATION)))?;
        let (device, range) =
            (self.device.raw(), [window.range().aspect_mask(window.format.aspects())]);
        // SAFETY: the value was made for this format, and the image is in this layout.
        unsafe {
            match is_color {
                true => device.cmd_clear_color_image(
                    self.buffer,
                    window.image,
                    DESTINATION,
                    &value.color,
                    &range,
                ),
                false => device.cmd_clear_depth_stencil_image(
                    self.buffer,
                    window.image,
                    DESTINATION,
                    &value.depth_stencil,
                    &range,
                ),
            }
        }
        Ok(())
    }

    fn need_level(&mut self, Level(window, level): Level, need: Need) -> Result {
        let (usage, layout) = if need.writes {
            (Usage::TRANSFER_DST, DESTINATION)
        } else {
            (Usage::TRANSFER_SRC, SOURCE)
        };
        window.check_usage(usage)?;
        self.need_image(
            window,
            &Region { levels: level..level + 1, layers: window.region.layers.clone() },
            need.in_layout(layout),
        )
    }
}
