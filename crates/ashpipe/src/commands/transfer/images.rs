//! Copies and blits between images, and clears.

use ash::vk::{
    self, FormatFeatureFlags2 as Features, ImageAspectFlags as Aspect, ImageUsageFlags as Usage,
};
use ashpipe_layout::NumericType;

use super::{DESTINATION, READ, SOURCE, WRITE};
use crate::error::ensure;
use crate::resource::ViewInfo;
use crate::{Clear, Commands, Error, Image, Result};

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
        self.view.layers_at(self.number)
    }

    fn extent(self) -> vk::Extent3D {
        let [width, height, depth] = self.view.extent(self.number);
        vk::Extent3D { width, height, depth }
    }

    fn corners(self) -> [vk::Offset3D; 2] {
        let [x, y, z] = self.view.extent(self.number).map(|side| side as i32);
        [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
    }
}

impl Commands<'_> {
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
        self.device.require_graphics()?;
        for (level, feature) in [(from, Features::BLIT_SRC), (to, Features::BLIT_DST)] {
            level.view.check_single_sampled()?;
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
            self.device.require_graphics()?;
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

    /// Records the barriers for a transfer between two levels.
    fn order_levels(&mut self, from: Level, to: Level) -> Result {
        from.view.check_usage(Usage::TRANSFER_SRC)?;
        to.view.check_usage(Usage::TRANSFER_DST)?;
        let read = &from.view.region.layers;
        let written = &to.view.region.layers;
        let overlaps = from.view.image == to.view.image
            && from.number == to.number
            && read.start < written.end
            && written.start < read.end;
        ensure!(
            !overlaps,
            "one command uses {} in two layouts, {SOURCE:?} and {DESTINATION:?}",
            to.view.object
        );
        self.ordered(|cmd| {
            cmd.need_image(from.view, &from.layers().into(), READ.in_layout(SOURCE))?;
            cmd.need_image(to.view, &to.layers().into(), WRITE.in_layout(DESTINATION))
        })
    }
}
