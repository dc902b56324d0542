//! Copies and blits between images, and clears.

use ash::vk::{
    self, FormatFeatureFlags2 as Features, ImageAspectFlags as Aspect, ImageLayout as Layout,
    ImageUsageFlags as Usage,
};
use ashpipe_layout::NumericType;

use super::{DESTINATION, READ, SOURCE, WRITE};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{ensure, unsupported};
use crate::resource::ViewInfo;
use crate::track::overlap;
use crate::{Clear, Commands, Image, ImageRect, Result};

impl Commands<'_> {
    /// Copies the bits of an image's first mip level to another image of the same size and samples.
    ///
    /// Colour formats may differ if their texels have the same size, where a compressed block
    /// counts as one texel. The depth of a 3D image may go to the layers of a 2D one, and back.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::MissingUsage`] if an image lacks its transfer usage.
    /// - [`ErrorCode::WrongFormat`] if the texels differ in size or aspect.
    /// - [`ErrorCode::WrongSize`] if the images differ in size, layers or samples.
    /// - [`ErrorCode::Overlap`] if texels would be copied over themselves.
    /// - [`ErrorCode::UnsupportedQueue`] for multisampled depth or stencil on a queue with no
    ///   graphics.
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias = "vkCmdCopyImage")]
    pub fn copy_image(&mut self, source: &Image, destination: &Image) -> Result {
        self.copy_rect(source.into(), destination.into())
    }

    /// Copies one [rectangle](Image::rect) to another, as [`copy_image`](Self::copy_image) does
    /// whole images. They may be of one image, if they do not overlap.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if a rectangle is not within its image, or
    /// [`ErrorCode::Misaligned`] if it splits a compressed block. It also fails as
    /// [`copy_image`](Self::copy_image) does.
    #[doc(alias = "vkCmdCopyImage")]
    pub fn copy_rect(&mut self, from: ImageRect<'_>, to: ImageRect<'_>) -> Result {
        check_rects(from, to)?;
        check_copy(from, to)?;
        // 12449.
        if from.view().aspect != Aspect::COLOR
            && from.view().image_info.samples != vk::SampleCountFlags::TYPE_1
        {
            self.device.require_graphics()?;
        }
        if from.is_empty() {
            return Ok(());
        }
        let [from_layout, to_layout] = self.order_rects(from, to)?;
        // The extent is the source's, but only a 3D image has a depth to give.
        let [width, height, depth] = from.extent;
        let region = vk::ImageCopy {
            src_subresource: from.raw_layers(),
            src_offset: from.raw_corners()[0],
            dst_subresource: to.raw_layers(),
            dst_offset: to.raw_corners()[0],
            extent: vk::Extent3D { width, height, depth: depth.max(to.extent[2]) },
        };
        // SAFETY: the rectangles are alike, do not overlap, and are in these layouts.
        unsafe {
            self.device.raw().cmd_copy_image(
                self.buffer,
                from.image.raw(),
                from_layout,
                to.image.raw(),
                to_layout,
                &[region],
            )
        };
        Ok(())
    }

    /// Scales an image to fill another, converting its format. The filter is `LINEAR` if the
    /// source's format allows that, and otherwise `NEAREST`.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::UnsupportedFormat`] if the device cannot blit a format, or the destination is
    ///   compressed.
    /// - [`ErrorCode::WrongFormat`] if the images differ in numeric type, aspect or layers.
    /// - [`ErrorCode::WrongSampleCount`] if one is multisampled.
    /// - [`ErrorCode::InvalidView`] if a view has a swizzle, or another format than its image.
    /// - [`ErrorCode::MissingUsage`] if an image lacks its transfer usage.
    /// - [`ErrorCode::Overlap`] if it would read the texels that it writes.
    /// - [`ErrorCode::InvalidArgument`] for a 3D image and a layer other than the first.
    /// - [`ErrorCode::UnsupportedQueue`] if the queue has no graphics.
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias = "vkCmdBlitImage")]
    pub fn blit(&mut self, source: &Image, destination: &Image) -> Result {
        self.blit_rect(source.into(), destination.into(), best_filter(source.view_info()))
    }

    /// Fills each mip level of a view after the first, with a blit from the level before it.
    ///
    /// # Errors
    ///
    /// If there is more than one level, it fails as [`blit`](Self::blit) does.
    #[doc(alias = "mipmaps")]
    pub fn generate_mip_levels(&mut self, image: &Image) -> Result {
        let filter = best_filter(image.view_info());
        for (from, to) in image.whole_levels().zip(image.whole_levels().skip(1)) {
            self.blit_rect(from, to, filter)?;
        }
        Ok(())
    }

    /// Scales one [rectangle](Image::rect) to fill another, as [`blit`](Self::blit) does whole
    /// images, with a `NEAREST` or `LINEAR` filter.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if a rectangle is not within its image, or
    ///   [`ErrorCode::Misaligned`] if it splits a compressed block.
    /// - [`ErrorCode::UnsupportedFormat`] if the source's format does not allow `filter`.
    /// - [`ErrorCode::Overlap`] for a `LINEAR` filter within one mip level and layer.
    ///
    /// It also fails as [`blit`](Self::blit) does.
    #[doc(alias = "vkCmdBlitImage")]
    pub fn blit_rect(
        &mut self,
        from: ImageRect<'_>,
        to: ImageRect<'_>,
        filter: vk::Filter,
    ) -> Result {
        self.check_blit(from.view(), to.view())?;
        check_rects(from, to)?;
        ensure!(
            filter == vk::Filter::NEAREST || filter == best_filter(from.view()),
            UnsupportedFormat,
            "{} has the format {:?}, which cannot be blitted with a {filter:?} filter; use \
             `vk::Filter::NEAREST`",
            from.view().object,
            from.image.format()
        );
        // A filter reaches past the rectangle, into what the blit may be writing.
        ensure!(
            filter == vk::Filter::NEAREST || !share_layers(from, to),
            Overlap,
            "a blit within one level and layer of {} must have a NEAREST filter",
            to.view().object
        );
        if from.is_empty() || to.is_empty() {
            return Ok(());
        }
        let [from_layout, to_layout] = self.order_rects(from, to)?;
        let region = vk::ImageBlit {
            src_subresource: from.raw_layers(),
            src_offsets: from.raw_corners(),
            dst_subresource: to.raw_layers(),
            dst_offsets: to.raw_corners(),
        };
        // SAFETY: the formats allow it, and the rectangles do not overlap and are in these layouts.
        unsafe {
            self.device.raw().cmd_blit_image(
                self.buffer,
                from.image.raw(),
                from_layout,
                to.image.raw(),
                to_layout,
                &[region],
                filter,
            )
        };
        Ok(())
    }

    fn check_blit(&self, from: &ViewInfo, to: &ViewInfo) -> Result {
        self.device.require_graphics()?;
        ensure!(
            !to.is_compressed(),
            UnsupportedFormat,
            "{} is compressed, and cannot be blitted to; give it every mip level with \
             `write_levels`",
            to.object
        );
        for (view, feature) in [(from, Features::BLIT_SRC), (to, Features::BLIT_DST)] {
            view.check_single_sampled()?;
            view.check_own_format("blitted")?;
            if !view.features.contains(feature) {
                return Err(unsupported!(
                    UnsupportedFormat,
                    "{} lacks {feature:?} for {:?}, so {} cannot be in a blit; `copy_image` needs \
                     no such feature",
                    self.device.name(),
                    view.view_format,
                    view.object
                ));
            }
        }
        // Colours convert within one numeric type, but depth and stencil do not convert at all.
        let converts = from.format.numeric() == to.format.numeric()
            && from.aspect == to.aspect
            && (from.aspect == Aspect::COLOR || from.view_format == to.view_format);
        ensure!(
            converts && from.region.layers.len() == to.region.layers.len(),
            WrongFormat,
            "{:?} cannot be blitted to {:?}: their types or layers differ (from {} to {})",
            from.view_format,
            to.view_format,
            from.object,
            to.object
        );
        if from.is_3d() || to.is_3d() {
            ensure!(
                from.region.layers.start == 0 && to.region.layers.start == 0,
                InvalidArgument,
                "a 3D image can be blitted only to or from the first layer of another (from {} to \
                 {})",
                from.object,
                to.object
            );
        }
        Ok(())
    }

    /// Clears every mip level and layer of a view, depth and stencil together.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::WrongFormat`] if `value` does not suit the format.
    /// - [`ErrorCode::OutOfRange`] if it is a depth outside 0 to 1.
    /// - [`ErrorCode::UnsupportedFormat`] if the format is compressed, or has over two 64-bit
    ///   components.
    /// - [`ErrorCode::InvalidArgument`] if a 64-bit value is not given as [`Clear`] says.
    /// - [`ErrorCode::InvalidView`] if the view has a swizzle, or another format than its image.
    /// - [`ErrorCode::MissingUsage`] if the image lacks `TRANSFER_DST`.
    /// - [`ErrorCode::UnsupportedQueue`] for depth or stencil on a queue with no graphics.
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias("vkCmdClearColorImage", "vkCmdClearDepthStencilImage"))]
    pub fn clear(&mut self, image: &Image, value: impl Into<Clear>) -> Result {
        let view = image.view_info();
        let value = value.into().raw(view)?;
        let is_color = view.aspect == Aspect::COLOR;
        ensure!(
            !view.is_compressed(),
            UnsupportedFormat,
            "{} is compressed, and cannot be cleared; fill it with `write_image`",
            view.object
        );
        view.check_own_format("cleared")?;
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

    /// Records the barriers for a transfer between two rectangles, and returns their layouts.
    fn order_rects(&mut self, from: ImageRect, to: ImageRect) -> Result<[Layout; 2]> {
        let layouts =
            if share_layers(from, to) { [Layout::GENERAL; 2] } else { [SOURCE, DESTINATION] };
        self.ordered(|cmd| {
            cmd.need_image(from.view(), &from.raw_layers().into(), READ.in_layout(layouts[0]))?;
            cmd.need_image(to.view(), &to.raw_layers().into(), WRITE.in_layout(layouts[1]))
        })?;
        Ok(layouts)
    }
}

/// Vulkan filters neither integers, nor depth and stencil.
fn best_filter(source: &ViewInfo) -> vk::Filter {
    let is_smooth = source.aspect == Aspect::COLOR
        && source.format.numeric() == NumericType::Float
        && source.features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
    if is_smooth { vk::Filter::LINEAR } else { vk::Filter::NEAREST }
}

/// Whether they lie in some of the same layers of one level of one image.
fn share_layers(from: ImageRect, to: ImageRect) -> bool {
    from.image.raw() == to.image.raw()
        && from.level == to.level
        && overlap(&from.view().region.layers, &to.view().region.layers)
}

/// Checks that one can be read and the other written by a single command.
fn check_rects(from: ImageRect, to: ImageRect) -> Result {
    from.check(Usage::TRANSFER_SRC)?;
    to.check(Usage::TRANSFER_DST)?;
    let span =
        |rect: ImageRect, axis: usize| rect.offset[axis]..rect.offset[axis] + rect.extent[axis];
    let overlap_along = |axis| overlap(&span(from, axis), &span(to, axis));
    ensure!(
        !(share_layers(from, to) && (0..3).all(overlap_along)),
        Overlap,
        "one command cannot read and write the same texels of {}",
        to.view().object
    );
    Ok(())
}

fn check_copy(from: ImageRect, to: ImageRect) -> Result {
    let source = from.view();
    let destination = to.view();
    // Vulkan counts in blocks only where one side has none.
    let are_compressed = source.is_compressed() && destination.is_compressed();
    let has_same_bits = if source.aspect != Aspect::COLOR || destination.aspect != Aspect::COLOR {
        source.view_format == destination.view_format && source.aspect == destination.aspect
    } else if are_compressed {
        source.block_size() == destination.block_size()
            && source.format.block_extent() == destination.format.block_extent()
    } else {
        source.block_size() == destination.block_size()
    };
    ensure!(
        has_same_bits,
        WrongFormat,
        "an image of {:?} cannot be copied to one of {:?}: their texels differ in size or aspect \
         (from {} to {}); `blit` converts colours",
        source.view_format,
        destination.view_format,
        source.object,
        destination.object
    );

    let shape = |rect: ImageRect| {
        let vk::ImageCreateInfo { image_type, samples, .. } = rect.view().image_info;
        let [across, down, deep] = rect.blocks();
        let is_1d = image_type == vk::ImageType::TYPE_1D;
        (across, down, deep * rect.image.layer_count(), samples, is_1d)
    };
    let describe = |rect: ImageRect| {
        let vk::ImageCreateInfo { image_type, samples, .. } = rect.view().image_info;
        let layers = rect.image.layer_count();
        let samples = samples.as_raw();
        format!("{:?} texels ({image_type:?}, {layers} layers, {samples} samples)", rect.extent)
    };
    ensure!(
        shape(from) == shape(to) && (!are_compressed || from.extent[..2] == to.extent[..2]),
        WrongSize,
        "an image of {} cannot be copied to one of {} (from {} to {}); `copy_rect` copies a part, \
         and `blit` scales",
        describe(from),
        describe(to),
        source.object,
        destination.object
    );
    Ok(())
}
