//! Copies, writes and fills of buffers.

use ash::vk::{self, BufferUsageFlags};
use bytemuck::NoUninit;

use super::{READ, WRITE};
use crate::error::ensure;
use crate::resource::WORD;
use crate::{Buffer, BufferRange, Commands, Memory, Result};

/// The most that `vkCmdUpdateBuffer` takes.
const MAX_INLINE_WRITE: usize = 65536;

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
        let from = source.checked(BufferUsageFlags::empty())?;
        let to = destination.checked(BufferUsageFlags::empty())?;
        let size = from.end - from.start;
        let room = to.end - to.start;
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
        // Vulkan has no empty copies.
        if size == 0 {
            return Ok(());
        }
        self.ordered(|cmd| {
            cmd.need_buffer(source.buffer, READ)?;
            cmd.need_buffer(destination.buffer, WRITE)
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

    /// Writes `data` at byte `offset`, in order with the other commands. The data is copied now.
    pub fn write<T: NoUninit>(&mut self, buffer: &Buffer, offset: u64, data: &[T]) -> Result {
        let data: &[u8] = bytemuck::cast_slice(data);
        let range = buffer.range(offset..offset.saturating_add(data.len() as u64));
        range.writable(Some(data))?;
        // Only a few whole words can travel in the command buffer itself.
        let is_aligned = range.start.is_multiple_of(WORD) && range.end.is_multiple_of(WORD);
        if data.is_empty() || data.len() > MAX_INLINE_WRITE || !is_aligned {
            let staging = self.staged(data)?;
            return self.copy_bytes(staging.range(..), range, Some(data));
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
            bytes.start.is_multiple_of(WORD) && bytes.end.is_multiple_of(WORD),
            "bytes {bytes:?} cannot be filled: they are not whole words"
        );
        // Vulkan has no empty fills.
        if bytes.is_empty() {
            return Ok(());
        }
        self.fill_words(destination.buffer, bytes.start, bytes.end - bytes.start, value)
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

    /// A new buffer that holds `data`, to copy from.
    pub(super) fn staged(&self, data: &[u8]) -> Result<Buffer> {
        let staging = self.device.staging_buffer(data.len() as u64, Memory::Upload)?;
        staging.write(0, data)?;
        Ok(staging)
    }
}
