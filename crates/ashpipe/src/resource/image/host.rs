//! Getting texels in and out of images from the host, in pieces that fit staging memory.

use std::ops::Range;

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use bytemuck::{NoUninit, Pod};

use super::WORD;
use super::host_buffers::{Download, zeros};
use crate::error::ensure;
use crate::queue::{Destination, LONGEST_GATHERED, PIECE};
use crate::{Image, Result};

/// Whole layers, whole slices, or some rows of one, of a view's first mip level.
pub(crate) struct Piece {
    /// Where it is among the view's texels.
    pub(crate) bytes: Range<usize>,
    /// Its offset in a buffer is left at 0.
    pub(crate) region: vk::BufferImageCopy,
}

impl Image {
    /// Waits for submitted writes, and returns the texels, row by row and layer by layer.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.check_texel_copy(Usage::TRANSFER_SRC)?;
        let mut texels = zeros(self.size())?;
        self.read_into(&mut texels)?;
        Ok(texels)
    }

    /// Like [`read`](Self::read), into memory of yours, which has the image's [size](Self::size).
    pub fn read_into<T: Pod>(&self, texels: &mut [T]) -> Result {
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(texels);
        self.check_size(rest.len())?;
        self.check_texel_copy(Usage::TRANSFER_SRC)?;
        let mut download = Download::new(&self.device, &self.view_info().object, self.size());
        for piece in self.pieces() {
            let (output, later) = rest.split_at_mut(piece.bytes.len());
            rest = later;
            download
                .add(output, |cmd, block| cmd.copy_texels_to_block(self, piece.region, block))?;
        }
        download.finish()
    }

    /// Replaces the texels, after all that has been submitted and before all that will be. A small
    /// image goes along with the next submission, and a large one in pieces, for which this may wait.
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result {
        let texels: &[u8] = bytemuck::cast_slice(texels);
        self.check_texels(texels)?;
        let queue = self.device.queue();
        let object = &self.view_info().object;
        // A swapchain's image may be gone again by the next submission.
        let is_gathered = self.size() <= LONGEST_GATHERED && !object.is_lent();
        let _turn = queue.take_turn(object);
        for Piece { bytes, region } in self.pieces() {
            let data = &texels[bytes];
            if is_gathered {
                let destination = Destination::Image { region, alignment: self.texel_alignment() };
                queue.gather(|uploads| uploads.write(&queue.staging, object, destination, data))?;
            } else {
                self.device.submit(|cmd| cmd.write_texels(self, region, data))?;
            }
        }
        Ok(())
    }

    fn check_size(&self, given: usize) -> Result {
        let size = self.size();
        ensure!(
            given as u64 == size,
            "{}, {:?} of {:?}, takes {size} bytes, but {given} were given",
            self.view_info().object,
            self.extent(),
            self.format()
        );
        Ok(())
    }

    /// Checks that `texels` can replace its own.
    pub(crate) fn check_texels(&self, texels: &[u8]) -> Result {
        let view = self.view_info();
        self.check_size(texels.len())?;
        // Only float depths can lie outside the range that Vulkan allows.
        if view.aspect == Aspect::DEPTH && view.format.component_bits() == 32 {
            for texel in texels.chunks_exact(size_of::<f32>()) {
                let depth: f32 = bytemuck::pod_read_unaligned(texel);
                ensure!(
                    (0.0..=1.0).contains(&depth),
                    "{} is given depths outside 0 to 1",
                    view.object
                );
            }
        }
        self.check_texel_copy(Usage::TRANSFER_DST)
    }

    /// Checks that it can be copied to a buffer or from one, which takes this `usage`.
    pub(crate) fn check_texel_copy(&self, usage: Usage) -> Result {
        let view = self.view_info();
        view.check_single_sampled()?;
        if view.aspect != Aspect::COLOR {
            self.device.require_graphics()?;
        }
        view.check_usage(usage)
    }

    /// In a buffer, colours are aligned to their own size, and depth and stencil to a word.
    pub(crate) fn texel_alignment(&self) -> u64 {
        if self.view_info().aspect == Aspect::COLOR { self.block_size().into() } else { WORD }
    }

    /// A copy of all of the view's first mip level, at the start of a buffer.
    pub(crate) fn whole_copy(&self) -> vk::BufferImageCopy {
        let view = self.view_info();
        let [width, height, depth] = self.extent();
        vk::BufferImageCopy::default()
            .image_subresource(view.layers_at(view.region.levels.start))
            .image_extent(vk::Extent3D { width, height, depth })
    }

    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let whole = self.whole_copy();
        let vk::Extent3D { height, depth, .. } = whole.image_extent;
        // An image has either layers or depth, and no format here has blocks with depth.
        let slices = self.layer_count() * depth;
        let block_height = self.view_info().format.block_extent()[1];
        let rows = height.div_ceil(block_height);
        let slice_bytes = self.size() / u64::from(slices);
        let row_bytes = slice_bytes / u64::from(rows);
        let slices_in_piece = (PIECE / slice_bytes).max(1) as u32;
        let rows_in_piece = (PIECE / row_bytes).max(1) as u32;

        let mut pieces = Vec::new();
        let mut start = 0;
        for slice in (0..slices).step_by(slices_in_piece as usize) {
            let slice_count = slices_in_piece.min(slices - slice);
            for row in (0..rows).step_by(rows_in_piece as usize) {
                let row_count = rows_in_piece.min(rows - row);
                let mut region = whole;
                region.image_offset.y = (row * block_height) as i32;
                region.image_extent.height =
                    (row_count * block_height).min(height - row * block_height);
                if depth > 1 {
                    region.image_offset.z = slice as i32;
                    region.image_extent.depth = slice_count;
                } else {
                    region.image_subresource.base_array_layer += slice;
                    region.image_subresource.layer_count = slice_count;
                }
                let end = start + (row_bytes * u64::from(row_count * slice_count)) as usize;
                pieces.push(Piece { bytes: start..end, region });
                start = end;
            }
        }
        pieces
    }
}
