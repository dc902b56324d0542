//! Getting texels in and out of images from the host, in pieces that fit staging memory.

use ash::vk::ImageUsageFlags as Usage;
use bytemuck::{NoUninit, Pod};

use super::rect::Piece;
use crate::queue::{Destination, LONGEST_GATHERED};
use crate::resource::host_buffers::{Download, zeros};
use crate::{Image, ImageRect, Result};

impl Image {
    /// Waits for submitted writes, and returns the texels, row by row and layer by layer.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        ImageRect::from(self).read()
    }

    /// Like [`read`](Self::read), into memory of yours, which has the image's [size](Self::size).
    pub fn read_into<T: Pod>(&self, texels: &mut [T]) -> Result {
        ImageRect::from(self).read_into(texels)
    }

    /// Replaces the texels, after all that has been submitted and before all that will be. A small
    /// image goes along with the next submission, and a large one in pieces, for which this may wait.
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result {
        ImageRect::from(self).write(texels)
    }

    /// Like [`write`](Self::write), for every mip level in turn, from the largest, each with all its
    /// layers. `texels` have the [size of the levels](Self::size_of_levels).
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
    /// Waits for submitted writes, and returns these texels, row by row and layer by layer.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.check_texel_copy(Usage::TRANSFER_SRC)?;
        let mut texels = zeros(self.size())?;
        self.read_into(&mut texels)?;
        Ok(texels)
    }

    /// Like [`read`](Self::read), into memory of yours, which has the rectangle's [size](Self::size).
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

    /// Replaces these texels, as [`Image::write`] does all.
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
