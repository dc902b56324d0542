//! Copies between buffers and images.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags, ImageUsageFlags as Usage};
use bytemuck::NoUninit;

use super::{DESTINATION, READ, SOURCE, WRITE};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::queue::Block;
use crate::track::Need;
use crate::{BufferRange, Commands, Image, ImageRect, Result};

impl Commands<'_> {
    /// Replaces the texels of an image's first mip level, in order with the other commands.
    /// `texels` is copied at once.
    ///
    /// # Errors
    ///
    /// Its arguments are checked as in [`Image::write`]. It can also fail [as any command
    /// can](crate::Commands#errors).
    pub fn write_image<T: NoUninit>(&mut self, image: &Image, texels: &[T]) -> Result {
        self.write_rect(image.into(), texels)
    }

    /// Replaces the texels of a [rectangle](Image::rect), as [`write_image`](Self::write_image)
    /// does those of a whole image.
    ///
    /// # Errors
    ///
    /// Its arguments are checked as in [`ImageRect::write`]. It can also fail [as any command
    /// can](crate::Commands#errors).
    pub fn write_rect<T: NoUninit>(&mut self, rect: ImageRect<'_>, texels: &[T]) -> Result {
        let texels: &[u8] = bytemuck::cast_slice(texels);
        rect.check_texels(texels)?;
        self.write_rects(rect.image, &[(rect, texels)])
    }

    /// Replaces the texels of every mip level, as [`Image::write_levels`] does, but in order with
    /// the other commands. `texels` is copied at once.
    ///
    /// # Errors
    ///
    /// Its arguments are checked as in [`Image::write_levels`]. It can also fail [as any command
    /// can](crate::Commands#errors).
    pub fn write_levels<T: NoUninit>(&mut self, image: &Image, texels: &[T]) -> Result {
        self.write_rects(image, &image.split_levels(bytemuck::cast_slice(texels))?)
    }

    /// Writes rectangles of `image` that do not overlap, with texels that have been checked.
    fn write_rects(&mut self, image: &Image, rects: &[(ImageRect, &[u8])]) -> Result {
        // All is staged first, so that a failure records nothing.
        let mut copies = Vec::new();
        for (rect, texels) in rects {
            for piece in rect.pieces() {
                let data = &texels[piece.bytes];
                let staged =
                    self.record.stage(self.device.queue(), data, rect.texel_alignment())?;
                copies.push((staged.buffer, piece.region.buffer_offset(staged.offset)));
            }
        }
        self.ordered(|cmd| {
            for (rect, _) in rects {
                cmd.need_texels(image, rect.raw_copy(), WRITE)?;
            }
            Ok(())
        })?;
        for (source, region) in copies {
            // SAFETY: the image was checked and ordered, and the recording holds the staging memory.
            unsafe { self.copy_texels_in(source, image, region) };
        }
        Ok(())
    }

    /// Writes one piece of a rectangle, which has been checked.
    pub(crate) fn write_texels(
        &mut self,
        rect: ImageRect,
        region: vk::BufferImageCopy,
        data: &[u8],
    ) -> Result {
        let staged = self.record.stage(self.device.queue(), data, rect.texel_alignment())?;
        self.ordered(|cmd| cmd.need_texels(rect.image, region, WRITE))?;
        // SAFETY: the image was checked and ordered, and the recording holds the staging memory.
        unsafe {
            self.copy_texels_in(staged.buffer, rect.image, region.buffer_offset(staged.offset))
        };
        Ok(())
    }

    /// Fills an image's first mip level with texels that lie in a buffer with no padding. Depths
    /// are trusted to be from 0 to 1.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the range is not within its buffer.
    /// - [`ErrorCode::TooSmall`] if it is shorter than the texels.
    /// - [`ErrorCode::Misaligned`] if it does not start at a multiple of a texel's size, or of 4
    ///   for depth and stencil.
    /// - [`ErrorCode::MissingUsage`] if either lacks its transfer usage.
    /// - [`ErrorCode::WrongSampleCount`] if the image is multisampled.
    /// - [`ErrorCode::UnsupportedQueue`] for depth or stencil on a queue with no graphics.
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias = "vkCmdCopyBufferToImage")]
    pub fn copy_buffer_to_image<'b>(
        &mut self,
        source: impl Into<BufferRange<'b>>,
        image: &Image,
    ) -> Result {
        self.copy_buffer_to_rect(source, image.into())
    }

    /// Fills a [rectangle](Image::rect) from a buffer, as
    /// [`copy_buffer_to_image`](Self::copy_buffer_to_image) does a whole image.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if the rectangle is not within its image, or
    /// [`ErrorCode::Misaligned`] if it splits a compressed block. It also fails as
    /// [`copy_buffer_to_image`](Self::copy_buffer_to_image) does.
    #[doc(alias = "vkCmdCopyBufferToImage")]
    pub fn copy_buffer_to_rect<'b>(
        &mut self,
        source: impl Into<BufferRange<'b>>,
        rect: ImageRect<'_>,
    ) -> Result {
        let source = texels_within(source.into(), rect, Usage::TRANSFER_DST)?;
        source.checked(BufferUsageFlags::TRANSFER_SRC)?;
        if rect.is_empty() {
            return Ok(());
        }
        let region = rect.raw_copy().buffer_offset(source.start);
        self.ordered(|cmd| {
            cmd.need_buffer(source, READ)?;
            cmd.need_texels(rect.image, region, WRITE)
        })?;
        // SAFETY: both were checked and ordered.
        unsafe { self.copy_texels_in(source.buffer.raw(), rect.image, region) };
        Ok(())
    }

    /// Copies the texels of an image's first mip level to a buffer, with no padding.
    ///
    /// # Errors
    ///
    /// It fails as [`copy_buffer_to_image`](Self::copy_buffer_to_image) does, and with
    /// [`ErrorCode::InvalidArgument`] if it would overwrite a group handle of a
    /// [`ShaderTable`](crate::ShaderTable).
    #[doc(alias = "vkCmdCopyImageToBuffer")]
    pub fn copy_image_to_buffer<'b>(
        &mut self,
        image: &Image,
        destination: impl Into<BufferRange<'b>>,
    ) -> Result {
        self.copy_rect_to_buffer(image.into(), destination)
    }

    /// Copies the texels of a [rectangle](Image::rect) to a buffer, with no padding.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if the rectangle is not within its image, or
    /// [`ErrorCode::Misaligned`] if it splits a compressed block. It also fails as
    /// [`copy_image_to_buffer`](Self::copy_image_to_buffer) does.
    #[doc(alias = "vkCmdCopyImageToBuffer")]
    pub fn copy_rect_to_buffer<'b>(
        &mut self,
        rect: ImageRect<'_>,
        destination: impl Into<BufferRange<'b>>,
    ) -> Result {
        let destination = texels_within(destination.into(), rect, Usage::TRANSFER_SRC)?;
        destination.writable(None)?;
        if rect.is_empty() {
            return Ok(());
        }
        let region = rect.raw_copy().buffer_offset(destination.start);
        self.ordered(|cmd| {
            cmd.need_texels(rect.image, region, READ)?;
            cmd.need_buffer(destination, WRITE)
        })?;
        // SAFETY: both were checked and ordered.
        unsafe { self.copy_texels_out(rect.image, destination.buffer.raw(), region) };
        Ok(())
    }

    /// Copies one piece of an image, which has been checked, to `block`, for the host to read.
    pub(crate) fn copy_texels_to_block(
        &mut self,
        image: &Image,
        region: vk::BufferImageCopy,
        block: &Arc<Block>,
    ) -> Result {
        self.ordered(|cmd| cmd.need_texels(image, region, READ))?;
        self.record.keep_download(block);
        // SAFETY: the image was checked and ordered, and the block was lent for this piece.
        unsafe { self.copy_texels_out(image, block.raw(), region) };
        Ok(())
    }

    /// Declares that a copy reads or writes the layers of `region`, in the layout for that.
    fn need_texels(&mut self, image: &Image, region: vk::BufferImageCopy, need: Need) -> Result {
        let layout = if need.writes() { DESTINATION } else { SOURCE };
        self.need_image(image.view_info(), &region.image_subresource.into(), need.in_layout(layout))
    }

    /// # Safety
    ///
    /// `region` is valid for the two, and the copy has been ordered.
    unsafe fn copy_texels_in(
        &self,
        source: vk::Buffer,
        image: &Image,
        region: vk::BufferImageCopy,
    ) {
        // SAFETY: the caller's promise, by which the image is in this layout.
        unsafe {
            self.device.raw().cmd_copy_buffer_to_image(
                self.buffer,
                source,
                image.raw(),
                DESTINATION,
                &[region],
            )
        };
    }

    /// # Safety
    ///
    /// As for [`copy_texels_in`](Self::copy_texels_in).
    unsafe fn copy_texels_out(
        &self,
        image: &Image,
        destination: vk::Buffer,
        region: vk::BufferImageCopy,
    ) {
        // SAFETY: the caller's promise, by which the image is in this layout.
        unsafe {
            self.device.raw().cmd_copy_image_to_buffer(
                self.buffer,
                image.raw(),
                SOURCE,
                destination,
                &[region],
            )
        };
    }
}

/// The bytes at the start of `range` that the texels of `rect` take, if a copy between the two is
/// valid. It takes this `usage` of the image.
fn texels_within<'b>(
    range: BufferRange<'b>,
    rect: ImageRect,
    usage: Usage,
) -> Result<BufferRange<'b>> {
    let bytes = range.checked(BufferUsageFlags::empty())?;
    rect.check_texel_copy(usage)?;
    let needed = rect.size();
    let given = bytes.end - bytes.start;
    ensure!(
        needed <= given,
        TooSmall,
        "{} takes {needed} bytes, but the buffer has {given} ({})",
        rect.view().object,
        range.buffer.object
    );
    ensure!(
        bytes.start.is_multiple_of(rect.texel_alignment()),
        Misaligned,
        "texels of {:?} cannot start at byte {} of {}: they align to {}",
        rect.image.format(),
        bytes.start,
        range.buffer.object,
        rect.texel_alignment()
    );
    Ok(BufferRange { end: bytes.start + needed, ..range })
}
