//! Copies, writes and fills of buffers.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags};
use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::{READ, WRITE};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::queue::{Block, PIECE};
use crate::resource::WORD;
use crate::{Buffer, BufferRange, Commands, Result};

/// The most that `vkCmdUpdateBuffer` takes.
const MAX_INLINE_WRITE: usize = 65536;

impl Commands<'_> {
    /// Copies a buffer or a range to the start of `destination`.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if a range is not within its buffer.
    /// - [`ErrorCode::TooSmall`] if `destination` is shorter than `source`.
    /// - [`ErrorCode::Overlap`] if the bytes would be copied over themselves.
    /// - [`ErrorCode::MissingUsage`] if an imported buffer lacks the transfer usage.
    /// - [`ErrorCode::InvalidArgument`] if it would overwrite a group handle of a
    ///   [`ShaderTable`](crate::ShaderTable).
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias = "vkCmdCopyBuffer")]
    pub fn copy_buffer<'b>(
        &mut self,
        source: impl Into<BufferRange<'b>>,
        destination: impl Into<BufferRange<'b>>,
    ) -> Result {
        let source = source.into();
        let destination = destination.into();
        let from = source.checked(BufferUsageFlags::TRANSFER_SRC)?;
        let to = destination.checked(BufferUsageFlags::empty())?;
        let size = from.end - from.start;
        let room = to.end - to.start;
        ensure!(
            size <= room,
            TooSmall,
            "{size} bytes cannot be copied to {room} of {}; copy a `.range(..)` of {}",
            destination.buffer.object,
            source.buffer.object
        );
        let overlaps =
            source.buffer.raw() == destination.buffer.raw() && from.start.abs_diff(to.start) < size;
        ensure!(
            !overlaps,
            Overlap,
            "bytes {from:?} of {} cannot be copied over themselves",
            source.buffer.object
        );
        let destination = destination.buffer.range(to.start..to.start + size);
        destination.writable(None)?;
        // Vulkan has no empty copies.
        if size == 0 {
            return Ok(());
        }
        self.ordered(|cmd| {
            cmd.need_buffer(source, READ)?;
            cmd.need_buffer(destination, WRITE)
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
        Ok(())
    }

    /// Writes `data` to a buffer at byte `offset`, in order with the other commands. The data is
    /// copied at once, and may have any size and offset.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the data would end past the buffer.
    /// - [`ErrorCode::MissingUsage`] if an imported buffer lacks `TRANSFER_DST`.
    /// - [`ErrorCode::InvalidArgument`] if it would spoil a group handle of a
    ///   [`ShaderTable`](crate::ShaderTable).
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias = "vkCmdUpdateBuffer")]
    pub fn write<T: NoUninit>(&mut self, buffer: &Buffer, offset: u64, data: &[T]) -> Result {
        let data: &[u8] = bytemuck::cast_slice(data);
        let range = buffer.range(offset..offset.saturating_add(data.len() as u64));
        range.writable(Some(data))?;
        // Only a few whole words can travel in the command buffer itself.
        let is_aligned = range.start.is_multiple_of(WORD) && range.end.is_multiple_of(WORD);
        if data.is_empty() || data.len() > MAX_INLINE_WRITE || !is_aligned {
            return self.write_staged(buffer, offset, data);
        }
        self.ordered(|cmd| cmd.need_buffer(range, WRITE))?;
        // SAFETY: the range was checked, and is short and aligned.
        unsafe { self.device.raw().cmd_update_buffer(self.buffer, buffer.raw(), offset, data) };
        Ok(())
    }

    /// Sets every `u32` of a buffer or a range to `value`.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::Misaligned`] if the range does not start and end at multiples of 4. It also
    /// fails as [`write`](Self::write) does.
    #[doc(alias = "vkCmdFillBuffer")]
    pub fn fill<'b>(&mut self, destination: impl Into<BufferRange<'b>>, value: u32) -> Result {
        let destination = destination.into();
        let bytes = destination.writable(None)?;
        ensure!(
            bytes.start.is_multiple_of(WORD) && bytes.end.is_multiple_of(WORD),
            Misaligned,
            "bytes {bytes:?} of {} cannot be filled: they are not whole words; `write` takes any \
             bytes",
            destination.buffer.object
        );
        // Vulkan has no empty fills.
        if bytes.is_empty() {
            return Ok(());
        }
        self.ordered(|cmd| cmd.need_buffer(destination, WRITE))?;
        let raw = destination.buffer.raw();
        // SAFETY: these are whole words within the buffer.
        unsafe {
            self.device.raw().cmd_fill_buffer(
                self.buffer,
                raw,
                bytes.start,
                bytes.end - bytes.start,
                value,
            )
        };
        Ok(())
    }

    /// Like [`write`](Self::write), through staging memory. The write has been checked.
    pub(crate) fn write_staged(&mut self, buffer: &Buffer, offset: u64, data: &[u8]) -> Result {
        // All is staged first, so that a failure records nothing.
        let mut copies = SmallVec::<[_; 1]>::new();
        let mut end = offset;
        for piece in data.chunks(PIECE as usize) {
            let source = self.record.stage(self.device.queue(), piece, WORD)?;
            let size = piece.len() as u64;
            copies.push((
                source.buffer,
                vk::BufferCopy { src_offset: source.offset, dst_offset: end, size },
            ));
            end += size;
        }
        self.ordered(|cmd| cmd.need_buffer(buffer.range(offset..end), WRITE))?;
        for (source, region) in copies {
            // SAFETY: the range was checked, and the recording holds the staging memory.
            unsafe {
                self.device.raw().cmd_copy_buffer(self.buffer, source, buffer.raw(), &[region])
            };
        }
        Ok(())
    }

    /// Copies bytes that have been checked to the start of `block`, for the host to read.
    pub(crate) fn copy_to_block(&mut self, source: BufferRange, block: &Arc<Block>) -> Result {
        self.ordered(|cmd| cmd.need_buffer(source, READ))?;
        self.record.keep_download(block);
        let size = source.end - source.start;
        let region = vk::BufferCopy { src_offset: source.start, dst_offset: 0, size };
        // SAFETY: the block was lent for this many bytes, and nothing else uses it.
        unsafe {
            self.device.raw().cmd_copy_buffer(
                self.buffer,
                source.buffer.raw(),
                block.raw(),
                &[region],
            )
        };
        Ok(())
    }
}
