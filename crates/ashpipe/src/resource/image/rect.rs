//! Rectangles of an image, and how their texels lie in a buffer.

use std::ops::Range;

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};

use super::ViewInfo;
use crate::error::ensure;
use crate::queue::PIECE;
use crate::resource::WORD;
use crate::{Image, Result};

/// A rectangle or box of a view's first mip level, in each of its layers; see [`Image::rect`]. A
/// whole `&Image` converts to one.
///
/// # Examples
///
/// ```no_run
/// # fn f(atlas: &ashpipe::Image, glyph: &[u8; 8 * 12]) -> ashpipe::Result {
/// atlas.rect([64, 32], [8, 12]).write(glyph)
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ImageRect<'a> {
    pub(crate) image: &'a Image,
    /// Counted from the first level of the image, not of the view.
    pub(crate) level: u32,
    pub(crate) offset: [u32; 3],
    pub(crate) extent: [u32; 3],
}

/// Whole layers, whole slices, or some rows of one, of a rectangle.
pub(crate) struct Piece {
    /// Where it is among the texels.
    pub(crate) bytes: Range<usize>,
    /// Its offset in a buffer is left at 0.
    pub(crate) region: vk::BufferImageCopy,
}

impl Image {
    /// Returns the rectangle of the first mip level that starts at `offset`, such as `[x, y]`, and
    /// spans `size`.
    ///
    /// An axis that is left out is taken whole. The rectangle is checked where it is used.
    pub fn rect<const N: usize>(&self, offset: [u32; N], size: [u32; N]) -> ImageRect<'_> {
        const { assert!(N <= 3, "an image has at most three dimensions") };
        let mut rect = ImageRect::from(self);
        rect.offset[..N].copy_from_slice(&offset);
        rect.extent[..N].copy_from_slice(&size);
        rect
    }

    /// Each of the view's mip levels.
    pub(crate) fn whole_levels(&self) -> impl Iterator<Item = ImageRect<'_>> {
        self.view_info().region.levels.clone().map(|level| ImageRect::whole(self, level))
    }

    /// Pairs each mip level with its share of `texels`, if they can replace the view's own.
    pub(crate) fn split_levels<'t>(
        &self,
        mut texels: &'t [u8],
    ) -> Result<Vec<(ImageRect<'_>, &'t [u8])>> {
        let count = self.mip_level_count();
        if count == 1 {
            ImageRect::from(self).check_size(texels.len())?;
        }
        ensure!(
            texels.len() as u64 == self.size_of_levels(),
            WrongSize,
            "the {count} mip levels of {} take {} bytes, but {} were given",
            self.view_info().object,
            self.size_of_levels(),
            texels.len()
        );
        let mut levels = Vec::new();
        for level in self.whole_levels() {
            let (own, rest) = texels.split_at(level.size() as usize);
            level.check_texels(own)?;
            levels.push((level, own));
            texels = rest;
        }
        Ok(levels)
    }
}

impl<'a> From<&'a Image> for ImageRect<'a> {
    fn from(image: &'a Image) -> Self {
        Self::whole(image, image.view_info().region.levels.start)
    }
}

impl<'a> ImageRect<'a> {
    pub(crate) fn whole(image: &'a Image, level: u32) -> Self {
        Self { image, level, offset: [0; 3], extent: image.view_info().extent(level) }
    }

    /// Returns how many bytes the rectangle takes in a buffer, with no padding.
    pub fn size(&self) -> u64 {
        let mut size = u64::from(self.image.layer_count()) * u64::from(self.view().block_size());
        for count in self.blocks() {
            size = size.saturating_mul(count.into());
        }
        size
    }

    pub(crate) fn view(&self) -> &'a ViewInfo {
        self.image.view_info()
    }

    /// Its size in texels, or in compressed blocks. Those are whole, even where the image ends
    /// within them.
    pub(crate) fn blocks(&self) -> [u32; 3] {
        let block = self.view().format.block_extent();
        std::array::from_fn(|axis| self.extent[axis].div_ceil(block[axis]))
    }

    /// Vulkan has no empty transfers, so commands leave those out.
    pub(crate) fn is_empty(&self) -> bool {
        self.extent.contains(&0)
    }

    /// Checks that it lies within the image, which has this `usage`, and splits no block.
    pub(crate) fn check(&self, usage: Usage) -> Result {
        let Self { offset, extent, .. } = *self;
        let view = self.view();
        view.check_usage(usage)?;
        let sides = view.extent(self.level);
        let block = view.format.block_extent();
        for axis in 0..3 {
            let end = offset[axis].saturating_add(extent[axis]);
            ensure!(
                end <= sides[axis],
                OutOfRange,
                "{extent:?} texels at {offset:?} are not within {}, which has {sides:?}",
                view.object
            );
            let ends_well = end == sides[axis] || end.is_multiple_of(block[axis]);
            ensure!(
                offset[axis].is_multiple_of(block[axis]) && ends_well,
                Misaligned,
                "{extent:?} texels at {offset:?} of {} are not whole blocks of {:?}, which span \
                 {block:?}",
                view.object,
                view.view_format
            );
        }
        Ok(())
    }

    /// Checks that it can be copied to a buffer or from one, which takes this `usage`.
    pub(crate) fn check_texel_copy(&self, usage: Usage) -> Result {
        let view = self.view();
        view.check_single_sampled()?;
        if view.aspect != Aspect::COLOR {
            self.image.device.require_graphics()?;
        }
        self.check(usage)
    }

    pub(super) fn check_size(&self, given: usize) -> Result {
        let size = self.size();
        ensure!(
            given as u64 == size,
            WrongSize,
            "{:?} texels of {}, as {:?}, take {size} bytes, but {given} were given",
            self.extent,
            self.view().object,
            self.image.format()
        );
        Ok(())
    }

    /// Checks that `texels` can replace its own.
    pub(crate) fn check_texels(&self, texels: &[u8]) -> Result {
        let view = self.view();
        self.check_size(texels.len())?;
        // Only float depths can lie outside the range that Vulkan allows.
        if view.aspect == Aspect::DEPTH && view.format.component_bits() == 32 {
            for texel in texels.chunks_exact(size_of::<f32>()) {
                let depth: f32 = bytemuck::pod_read_unaligned(texel);
                ensure!(
                    (0.0..=1.0).contains(&depth),
                    OutOfRange,
                    "{} is given depths outside 0 to 1",
                    view.object
                );
            }
        }
        self.check_texel_copy(Usage::TRANSFER_DST)
    }

    /// In a buffer, colours are aligned to their own size, and depth and stencil to a word.
    pub(crate) fn texel_alignment(&self) -> u64 {
        let view = self.view();
        if view.aspect == Aspect::COLOR { view.block_size().into() } else { WORD }
    }

    pub(crate) fn raw_layers(&self) -> vk::ImageSubresourceLayers {
        let view = self.view();
        vk::ImageSubresourceLayers {
            aspect_mask: view.aspect,
            mip_level: self.level,
            base_array_layer: view.region.layers.start,
            layer_count: view.region.layers.len() as u32,
        }
    }

    /// Its lowest corner and its highest. It has been [checked](Self::check).
    pub(crate) fn raw_corners(&self) -> [vk::Offset3D; 2] {
        let [x, y, z] = self.offset.map(u32::cast_signed);
        let [width, height, depth] = self.extent.map(u32::cast_signed);
        [vk::Offset3D { x, y, z }, vk::Offset3D { x: x + width, y: y + height, z: z + depth }]
    }

    /// A copy of all of it, at the start of a buffer.
    pub(crate) fn raw_copy(&self) -> vk::BufferImageCopy {
        let [width, height, depth] = self.extent;
        vk::BufferImageCopy::default()
            .image_subresource(self.raw_layers())
            .image_offset(self.raw_corners()[0])
            .image_extent(vk::Extent3D { width, height, depth })
    }

    /// Splits it so that each piece fits staging memory.
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if self.is_empty() {
            return pieces;
        }
        let whole = self.raw_copy();
        let [_, height, depth] = self.extent;
        // An image has either layers or depth, and no format here has blocks with depth.
        let slices = self.image.layer_count() * depth;
        let block_height = self.view().format.block_extent()[1];
        let rows = height.div_ceil(block_height);
        let slice_bytes = self.size() / u64::from(slices);
        let row_bytes = slice_bytes / u64::from(rows);
        let slices_in_piece = (PIECE / slice_bytes).max(1) as u32;
        let rows_in_piece = (PIECE / row_bytes).max(1) as u32;

        let mut start = 0;
        for slice in (0..slices).step_by(slices_in_piece as usize) {
            let slice_count = slices_in_piece.min(slices - slice);
            for row in (0..rows).step_by(rows_in_piece as usize) {
                let row_count = rows_in_piece.min(rows - row);
                let mut region = whole;
                region.image_offset.y += (row * block_height) as i32;
                region.image_extent.height =
                    (row_count * block_height).min(height - row * block_height);
                if depth > 1 {
                    region.image_offset.z += slice as i32;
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
