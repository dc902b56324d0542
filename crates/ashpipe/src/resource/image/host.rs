//! Getting texels in and out of images from the host, in pieces that fit staging memory.

use ash::vk::ImageUsageFlags as Usage;
use bytemuck::{NoUninit, Pod};

use super::rect::Piece;
#[cfg(doc)]
use crate::ErrorCode;
use crate::queue::{Destination, LONGEST_GATHERED};
use crate::resource::host_buffers::{Download, zeros};
use crate::{Image, ImageRect, Result};

impl Image {
    /// Waits for submitted writes, and returns the texels of the first mip level, row by row and
    /// layer by layer.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::WrongSize`] if they are not a whole number of `T`s.
    /// - [`ErrorCode::MissingUsage`] if the image lacks `TRANSFER_SRC`.
    /// - [`ErrorCode::WrongSampleCount`] if it is multisampled.
    /// - [`ErrorCode::UnsupportedQueue`] for depth or stencil on a queue with no graphics.
    ///
    /// It can also fail [as a submission can](crate::Device::submit).
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        ImageRect::from(self).read()
    }

    /// Reads the image, as [`read`](Self::read) does, into `texels`, which must have its
    /// [size](Self::size).
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongSize`] if `texels` has another size. It also fails as [`read`](Self::read)
    /// does.
    pub fn read_into<T: Pod>(&self, texels: &mut [T]) -> Result {
        ImageRect::from(self).read_into(texels)
    }

    /// Replaces the texels of the first mip level, after all that has been submitted and before all
    /// that will be.
    ///
    /// A small image goes along with the next submission, and a large one in pieces, for which this
    /// may wait.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::WrongSize`] if `texels` does not have the image's [size](Self::size).
    /// - [`ErrorCode::OutOfRange`] if a depth is outside 0 to 1.
    /// - [`ErrorCode::MissingUsage`] if the image lacks `TRANSFER_DST`.
    /// - [`ErrorCode::WrongSampleCount`] if it is multisampled.
    /// - [`ErrorCode::UnsupportedQueue`] for depth or stencil on a queue with no graphics.
    ///
    /// It can also fail [as a submission can](crate::Device::submit).
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result {
        ImageRect::from(self).write(texels)
    }

    /// Replaces the texels of every mip level in turn, from the largest, each with all its layers.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongSize`] if `texels` does not have the [size of the
    /// levels](Self::size_of_levels). It also fails as [`write`](Self::write) does.
    pub fn write_levels<T: NoUninit>(&self, texels: &[T]) -> Result {
        let levels = self.split_levels(bytemuck::cast_slice(texels))?;
        let _turn = self.device.queue().take_turn(&self.view_info().object);
        for (level, texels) in levels {
            level.upload(texels)?;
        }
        Ok(())
    }
}

impl ImageRect<'_> {
    /// Waits for submitted writes, and returns the rectangle's texels, row by row and layer by
    /// layer.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if it is not within its image, or [`ErrorCode::Misaligned`] if it
    /// splits a compressed block. It also fails as [`Image::read`] does.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.check_texel_copy(Usage::TRANSFER_SRC)?;
        let mut texels = zeros(self.size())?;
        self.read_into(&mut texels)?;
        Ok(texels)
    }

    /// Reads the rectangle, as [`read`](Self::read) does, into `texels`, which must have its
    /// [size](Self::size).
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongSize`] if `texels` has another size. It also fails as [`read`](Self::read)
    /// does.
    pub fn read_into<T: Pod>(&self, texels: &mut [T]) -> Result {
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(texels);
        self.check_size(rest.len())?;
        self.check_texel_copy(Usage::TRANSFER_SRC)?;
        let mut download = Download::new(&self.image.device, &self.view().object, self.size());
        for Piece { bytes, region } in self.pieces() {
            let (output, later) = rest.split_at_mut(bytes.len());
            rest = later;
            download
                .add(output, |cmd, block| cmd.copy_texels_to_block(self.image, region, block))?;
        }
        download.finish()
    }

    /// Replaces the rectangle's texels, as [`Image::write`] does those of a whole image.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if it is not within its image, or [`ErrorCode::Misaligned`] if it
    /// splits a compressed block. It also fails as [`Image::write`] does.
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result {
        let texels: &[u8] = bytemuck::cast_slice(texels);
        self.check_texels(texels)?;
        let _turn = self.image.device.queue().take_turn(&self.view().object);
        self.upload(texels)
    }

    /// `texels` have been checked, and this thread has the image's turn.
    fn upload(&self, texels: &[u8]) -> Result {
        let device = &self.image.device;
        let queue = device.queue();
        let object = &self.view().object;
        let is_gathered = self.size() <= LONGEST_GATHERED && object.can_gather();
        for Piece { bytes, region } in self.pieces() {
            let data = &texels[bytes];
            if is_gathered {
                let destination = Destination::Image { region, alignment: self.texel_alignment() };
                queue.gather(|uploads| uploads.write(&queue.staging, object, destination, data))?;
            } else {
                device.submit(|cmd| cmd.write_texels(*self, region, data))?;
            }
        }
        Ok(())
    }
}
