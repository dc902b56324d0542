//! Getting data in and out of buffers from the host.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk::BufferUsageFlags as Usage;
use bytemuck::{NoUninit, Pod};
use gpu_allocator::MemoryLocation;
use parking_lot::{MutexGuard, ReentrantMutexGuard};

use super::object::{Loan, Object, Uses};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::queue::{Block, Destination, LONGEST_GATHERED, PIECE};
use crate::track::Cells;
use crate::{Buffer, BufferRange, Commands, Device, Error, Memory, Result, Submission};

/// Up to this many bytes, reading uncached memory is quicker than a submission that copies them.
const MAX_UNCACHED_READ: u64 = 1024;

const MAX_HOST_ZEROS: u64 = 4096;

/// How many pieces of a download the GPU may be ahead of the host's copying.
const PIECES_AHEAD: usize = 4;

impl Buffer {
    /// Waits for submitted writes, and returns the buffer's contents. Commands that are still being
    /// recorded have not happened yet.
    ///
    /// # Errors
    ///
    /// It fails as [`BufferRange::read`] does.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.range(..).read()
    }

    /// Reads the buffer, as [`read`](Self::read) does, into `values`, which must have its size.
    ///
    /// # Errors
    ///
    /// It fails as [`BufferRange::read_into`] does.
    pub fn read_into<T: Pod>(&self, values: &mut [T]) -> Result {
        self.range(..).read_into(values)
    }

    /// Writes `data` at byte `offset`, after all that has been submitted and before all that will
    /// be.
    ///
    /// With mapped memory, that means waiting for the submissions that use these very bytes. Other
    /// memory takes a small write along with the next submission, and a large one in pieces, for
    /// which this may wait. [`Commands::write`] never waits.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the data would end past the buffer.
    /// - [`ErrorCode::Mapped`] if some of these bytes are [mapped](BufferRange::map).
    /// - [`ErrorCode::WrongOwner`] if the buffer is [released](Commands::release_buffer).
    /// - [`ErrorCode::MissingUsage`] if an imported buffer lacks `TRANSFER_DST`.
    /// - [`ErrorCode::InvalidArgument`] if it would spoil a group handle of a
    ///   [`ShaderTable`](crate::ShaderTable).
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    pub fn write<T: NoUninit>(&self, offset: u64, data: &[T]) -> Result {
        let data: &[u8] = bytemuck::cast_slice(data);
        let size = data.len() as u64;
        let bytes = self.range(offset..offset.saturating_add(size)).writable(Some(data))?;
        let queue = self.device.queue();
        if bytes.is_empty() {
            return Ok(());
        }
        if self.object.is_mapped {
            let _lock = self.lock_for_host(&bytes, true)?;
            // SAFETY: while the lock is held, neither the GPU nor other code has these bytes.
            unsafe { &mut *self.object.pointer(bytes) }.copy_from_slice(data);
            return Ok(());
        }
        let _turn = queue.take_turn(&self.object);
        if size <= LONGEST_GATHERED && self.object.can_gather() {
            let destination = Destination::Buffer { offset };
            queue
                .gather(|uploads| uploads.write(&queue.staging, &self.object, destination, data))?;
        } else {
            // The GPU copies each piece while the host stages the next.
            for (start, piece) in bytes.step_by(PIECE as usize).zip(data.chunks(PIECE as usize)) {
                self.device.submit(|cmd| cmd.write_staged(self, start, piece))?;
            }
        }
        Ok(())
    }

    /// Fills a buffer that nothing has used yet with zeros.
    pub(super) fn zero_new(&self) -> Result {
        // Where the GPU's own memory happens to be mapped, a few zeros are cheaper than a command.
        let is_quick = self.object.is_coherent() && self.size() <= MAX_HOST_ZEROS;
        if !self.object.is_mapped && !is_quick {
            return self.device.queue().gather(|uploads| {
                uploads.zero(&self.object);
                Ok(())
            });
        }
        // SAFETY: nothing else has the buffer yet.
        unsafe { &mut *self.object.pointer(0..self.size()) }.fill(0);
        Ok(())
    }

    /// Waits until no submission conflicts with the host reading `bytes`, or writing them. None can
    /// be made while the lock is held.
    fn lock_for_host(&self, bytes: &Cells, writes: bool) -> Result<MutexGuard<'_, Uses>> {
        let queue = self.device.queue();
        let mut turn = None;
        let mut has_waited = false;
        loop {
            let uses = self.object.uses.lock();
            if self.object.is_taken() && turn.is_none() {
                drop(uses);
                turn = Some(queue.take_turn(&self.object));
                continue;
            }
            if uses.is_away {
                return Err(self.object.away_error());
            }
            uses.check_loans(&self.object, bytes, writes)?;
            let mut serial = uses.history.blocker(bytes.clone(), writes);
            for membership in uses.memberships.values() {
                if writes && membership.holds_any(bytes) {
                    // As it is dirty, the group's next use must take this lock too.
                    serial = serial.max(membership.group.disturb(&self.object).last_use);
                }
            }
            if serial <= queue.completed() {
                return Ok(uses);
            }
            // Submitting takes this lock while it holds the queue's, which waiting needs.
            drop(uses);
            // Another thread has submitted a new use meanwhile, and might go on doing that for ever.
            if has_waited && turn.is_none() {
                turn = Some(queue.take_turn(&self.object));
            }
            queue.wait(serial)?;
            has_waited = true;
        }
    }
}

impl BufferRange<'_> {
    /// Waits for submitted writes to this range, and returns its contents.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`] if the range is not within its buffer.
    /// - [`ErrorCode::WrongSize`] if it is not a whole number of `T`s.
    /// - [`ErrorCode::Mapped`] if some of it is [mapped for writing](Self::map_mut).
    /// - [`ErrorCode::WrongOwner`] if the buffer is [released](Commands::release_buffer).
    /// - [`ErrorCode::MissingUsage`] if an imported buffer lacks `TRANSFER_SRC`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let bytes = self.checked(Usage::empty())?;
        let mut values = zeros(bytes.end - bytes.start)?;
        self.read_into(&mut values)?;
        Ok(values)
    }

    /// Reads this range, as [`read`](Self::read) does, into `values`, which must have its size.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongSize`] if `values` has another size. It also fails as [`read`](Self::read)
    /// does.
    pub fn read_into<T: Pod>(&self, values: &mut [T]) -> Result {
        let buffer = self.buffer;
        let object = &buffer.object;
        let bytes = self.checked(Usage::TRANSFER_SRC)?;
        let size = bytes.end - bytes.start;
        let output: &mut [u8] = bytemuck::cast_slice_mut(values);
        ensure!(
            size == output.len() as u64,
            WrongSize,
            "{size} bytes of {object} cannot be read into {}; `.range(..)` reads a part",
            output.len()
        );
        if bytes.is_empty() {
            return Ok(());
        }
        if object.is_mapped && !(object.is_slow_to_read && size > MAX_UNCACHED_READ) {
            let _lock = buffer.lock_for_host(&bytes, false)?;
            // SAFETY: while the lock is held, neither the GPU nor other code writes these bytes.
            output.copy_from_slice(unsafe { &*object.pointer(bytes) });
            return Ok(());
        }
        let mut download = Download::new(&buffer.device, object, size);
        for (start, piece) in bytes.step_by(PIECE as usize).zip(output.chunks_mut(PIECE as usize)) {
            let source = buffer.range(start..start + piece.len() as u64);
            download.add(piece, |cmd, block| cmd.copy_to_block(source, block))?;
        }
        download.finish()
    }

    /// Waits for submitted writes to this range, and passes it to `then` in place, with no copy.
    ///
    /// Until `then` returns, whatever would write to these bytes is refused.
    ///
    /// The buffer must be in [`Upload`](Memory::Upload) or [`Download`](Memory::Download) memory,
    /// of which only the second is quick to read everywhere.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::NotMappable`] if the buffer is in other memory.
    /// - [`ErrorCode::OutOfRange`] if the range is not within its buffer.
    /// - [`ErrorCode::WrongSize`] or [`ErrorCode::Misaligned`] if it is not a whole number of
    ///   aligned `T`s.
    /// - [`ErrorCode::Mapped`] if some of it is [mapped for writing](Self::map_mut).
    /// - [`ErrorCode::WrongOwner`] if the buffer is [released](Commands::release_buffer).
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias = "vkMapMemory")]
    pub fn map<T: Pod, R>(&self, then: impl FnOnce(&[T]) -> R) -> Result<R> {
        let lent = Lent::new::<T>(*self, false)?;
        // SAFETY: while they are lent, neither the GPU nor other code writes these bytes.
        Ok(then(bytemuck::cast_slice(unsafe { &*lent.pointer })))
    }

    /// Passes this range to `then` in place, as [`map`](Self::map) does, to be changed.
    ///
    /// It waits for submitted reads too. Until `then` returns, any other use of these bytes is
    /// refused.
    ///
    /// # Errors
    ///
    /// It fails as [`map`](Self::map) does, and with [`ErrorCode::Mapped`] if some of the range is
    /// mapped at all.
    #[doc(alias = "vkMapMemory")]
    pub fn map_mut<T: Pod, R>(&self, then: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        self.writable(None)?;
        let lent = Lent::new::<T>(*self, true)?;
        // SAFETY: while they are lent, neither the GPU nor other code has these bytes.
        Ok(then(bytemuck::cast_slice_mut(unsafe { &mut *lent.pointer })))
    }
}

/// As many `T`s as take `size` bytes.
pub(super) fn zeros<T: Pod>(size: u64) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count_of::<T>(size)?)
        .map_err(|()| Error::OutOfMemory(format!("{size} bytes on the host")))
}

/// How many `T`s there are in `size` bytes.
fn count_of<T>(size: u64) -> Result<usize> {
    let unit = size_of::<T>() as u64;
    let name = std::any::type_name::<T>();
    ensure!(
        unit > 0 && size.is_multiple_of(unit),
        WrongSize,
        "{size} bytes are not a whole number of `{name}`, which has {unit}"
    );
    Ok((size / unit) as usize)
}

/// A loan that ends when this is dropped. The object's lock is not held meanwhile, so the user's
/// code may go on to use the device, and the buffer's other bytes.
struct Lent<'b> {
    object: &'b Object,
    loan: Loan,
    pointer: *mut [u8],
}

impl<'b> Lent<'b> {
    /// Checks that `range` holds `T`s.
    fn new<T>(range: BufferRange<'b>, writes: bool) -> Result<Self> {
        let buffer = range.buffer;
        let object = &*buffer.object;
        let bytes = range.checked(Usage::empty())?;
        // `Auto` is mapped on some devices, but what works on one must work on all.
        ensure!(
            object.is_mapped && buffer.memory != Memory::Auto,
            NotMappable,
            "{object} cannot be mapped: make it in `Memory::Upload` or `Memory::Download`, with \
             `BufferDescription::memory`"
        );
        count_of::<T>(bytes.end - bytes.start)?;
        let pointer = object.pointer(bytes.clone());
        ensure!(
            pointer.cast::<T>().is_aligned(),
            Misaligned,
            "byte {} of {object} is not aligned for `{}`",
            bytes.start,
            std::any::type_name::<T>()
        );
        let loan = Loan { bytes, writes };
        if !loan.bytes.is_empty() {
            buffer.lock_for_host(&loan.bytes, writes)?.loans.push(loan.clone());
        }
        Ok(Self { object, loan, pointer })
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let loans = &mut self.object.uses.lock().loans;
        if let Some(index) = loans.iter().position(|loan| *loan == self.loan) {
            loans.swap_remove(index);
        }
    }
}

/// Brings data to the host piece by piece. The host copies each out while the GPU fills the next.
pub(super) struct Download<'a> {
    device: &'a Device,
    pending: VecDeque<Pending<'a>>,
    turn: Option<ReentrantMutexGuard<'a, ()>>,
}

struct Pending<'a> {
    submission: Submission,
    block: Arc<Block>,
    output: &'a mut [u8],
}

impl<'a> Download<'a> {
    /// For `size` bytes of `object`.
    pub(super) fn new(device: &'a Device, object: &'a Object, size: u64) -> Self {
        let turn = if size > PIECE { device.queue().take_turn(object) } else { None };
        Self { device, pending: VecDeque::new(), turn }
    }

    /// Has `copy` record the copying of a piece to the start of a block, on its way to `output`.
    pub(super) fn add(
        &mut self,
        output: &'a mut [u8],
        copy: impl FnOnce(&mut Commands, &Arc<Block>) -> Result,
    ) -> Result {
        if self.pending.len() == PIECES_AHEAD {
            self.receive()?;
        }
        let queue = self.device.queue();
        let size = output.len() as u64;
        let block = queue.with_room(|| queue.staging.lend(size, MemoryLocation::GpuToCpu))?.into();
        let submission = self.device.submit(|cmd| copy(cmd, &block))?;
        self.pending.push_back(Pending { submission, block, output });
        Ok(())
    }

    fn receive(&mut self) -> Result {
        let Some(Pending { submission, block, output }) = self.pending.pop_front() else {
            return Ok(());
        };
        submission.wait()?;
        // SAFETY: the one submission that writes to the block is done.
        output.copy_from_slice(unsafe { block.bytes(output.len()) });
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result {
        // Every piece has its place in the queue, so other threads need not wait for the GPU.
        self.turn = None;
        while !self.pending.is_empty() {
            self.receive()?;
        }
        Ok(())
    }
}
