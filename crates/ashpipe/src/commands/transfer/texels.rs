//! Copies between buffers and images.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags, ImageUsageFlags as Usage};
use bytemuck::NoUninit;

use super::{DESTINATION, READ, SOURCE, WRITE};
use crate::error::ensure;
use crate::queue::Block;
use crate::track::Need;
use crate::{BufferRange, Commands, Image, Result};

impl Commands<'_> {
    /// Replaces an image's texels, in order with the other commands. They are copied now.
    pub fn write_image<T: NoUninit>(&mut self, image: &Image, texels: &[T]) -> Result {
        let texels: &[u8] = bytemuck::cast_slice(texels);
        image.check_texels(texels)?;
        // All is staged first, so that a failure records nothing.
        let mut copies = Vec::new();
        for piece in image.pieces() {
            let staged = self.record.stage(
                self.device.queue(),
                &texels[piece.bytes],
                image.texel_alignment(),
            )?;
            copies.push((staged.buffer, piece.region.buffer_offset(staged.offset)));
        }
        self.ordered(|cmd| cmd.need_texels(image, image.whole_copy(), WRITE))?;
        for (source, region) in copies {
            // SAFETY: the image was checked and ordered, and the recording holds the staging memory.
            unsafe { self.copy_texels_in(source, image, region) };
        }
        Ok(())
    }

    /// Writes one piece of an image, which has been checked.
    pub(crate) fn write_texels(
        &mut self,
        image: &Image,
        region: vk::BufferImageCopy,
        data: &[u8],
    ) -> Result {
        let staged = self.record.stage(self.device.queue(), data, image.texel_alignment())?;
        self.ordered(|cmd| cmd.need_texels(image, region, WRITE))?;
        // SAFETY: the image was checked and ordered, and the recording holds the staging memory.
        unsafe { self.copy_texels_in(staged.buffer, image, region.buffer_offset(staged.offset)) };
        Ok(())
    }

    /// Fills an image with texels that lie in a buffer with no padding. Depths are trusted to be
    /// from 0 to 1.
    pub fn copy_buffer_to_image<'b>(
        &mut self,
        source: impl Into<BufferRange<'b>>,
        image: &Image,
    ) -> Result {
        let source = texels_within(source.into(), image, Usage::TRANSFER_DST)?;
        let region = image.whole_copy().buffer_offset(source.start);
        self.ordered(|cmd| {
            cmd.need_buffer(source, READ)?;
            cmd.need_texels(image, region, WRITE)
        })?;
        // SAFETY: both were checked and ordered.
        unsafe { self.copy_texels_in(source.buffer.raw(), image, region) };
        Ok(())
    }

    /// Copies an image's texels to a buffer, with no padding.
    pub fn copy_image_to_buffer<'b>(
        &mut self,
        image: &Image,
        destination: impl Into<BufferRange<'b>>,
    ) -> Result {
        let destination = texels_within(destination.into(), image, Usage::TRANSFER_SRC)?;
        destination.writable(None)?;
        let region = image.whole_copy().buffer_offset(destination.start);
        self.ordered(|cmd| {
            cmd.need_texels(image, region, READ)?;
            cmd.need_buffer(destination, WRITE)
        })?;
        // SAFETY: both were checked and ordered.
        unsafe { self.copy_texels_out(image, destination.buffer.raw(), region) };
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

/// The bytes at the start of `range` that the texels of `image` take, if a copy between the two is
/// valid. It takes this `usage` of the image.
fn texels_within<'b>(
    range: BufferRange<'b>,
    image: &Image,
    usage: Usage,
) -> Result<BufferRange<'b>> {
    let bytes = range.checked(BufferUsageFlags::empty())?;
    image.check_texel_copy(usage)?;
    let needed = image.size();
    let given = bytes.end - bytes.start;
    ensure!(
        needed <= given,
        "{} takes {needed} bytes, but the buffer has {given}",
        image.view_info().object
    );
    ensure!(
        bytes.start.is_multiple_of(image.texel_alignment()),
        "texels of {:?} cannot start at byte {}",
        image.format(),
        bytes.start
    );
    Ok(BufferRange { end: bytes.start + needed, ..range })
}
