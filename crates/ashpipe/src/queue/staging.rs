//! Mapped memory that data passes through on its way to the GPU and back.
//!
//! It goes round in blocks: a recording fills some, and they come back when its submission is done.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use foldhash::HashMap;
use gpu_allocator::MemoryLocation;
use parking_lot::Mutex;

use super::idle::Shelf;
use crate::Result;
use crate::device::Gpu;
use crate::error::failed;
use crate::memory::{KIB, MIB, Request};
use crate::resource::{Handle, Object};

/// Large transfers go in pieces of this size, which is also that of the largest block that is reused.
pub(crate) const PIECE: u64 = MIB;
const SMALLEST_BLOCK: u64 = 16 * KIB;
const MOST_IDLE_BYTES: u64 = 32 * MIB;

/// Shaders can read what is staged, as well as copies can.
pub(crate) const STAGING_USAGE: Usage = Usage::from_raw(
    Usage::TRANSFER_SRC.as_raw()
        | Usage::TRANSFER_DST.as_raw()
        | Usage::UNIFORM_BUFFER.as_raw()
        | Usage::STORAGE_BUFFER.as_raw(),
);

/// Blocks of one shape can stand in for each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shape {
    size: u64,
    location: MemoryLocation,
}

/// A device's idle blocks.
pub(crate) struct Staging {
    idle: Mutex<Idle>,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
struct Idle {
    shelves: HashMap<Shape, Shelf<Arc<Object>>>,
    bytes: u64,
    now: u64,
}

impl Staging {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Arc<Self> {
        Arc::new(Self { idle: Mutex::default(), gpu: gpu.clone() })
    }

    /// A block of at least `size` bytes in `location`, which nothing else is using.
    pub(crate) fn lend(self: &Arc<Self>, size: u64, location: MemoryLocation) -> Result<Block> {
        let size = if size > PIECE { size } else { size.next_power_of_two().max(SMALLEST_BLOCK) };
        let shape = Shape { size, location };
        let object = match self.take_idle(shape) {
            Some(object) => object,
            None => self.create(shape)?,
        };
        Ok(Block { object, shape, staging: self.clone() })
    }

    fn take_idle(&self, shape: Shape) -> Option<Arc<Object>> {
        let mut idle = self.idle.lock();
        let object = idle.shelves.get_mut(&shape)?.take()?;
        idle.bytes -= shape.size;
        Some(object)
    }

    fn create(&self, Shape { size, location }: Shape) -> Result<Arc<Object>> {
        self.gpu.check_buffer_size(size)?;
        let info = vk::BufferCreateInfo::default().size(size).usage(STAGING_USAGE);
        // SAFETY: the size was checked, and every device has these usages.
        let raw = unsafe { self.gpu.raw().create_buffer(&info, None) }
            .map_err(failed("vkCreateBuffer"))?;
        let object = Object::new(&self.gpu, Handle::Buffer { raw, size }, Some("staging"), None);
        let request = Request { is_counted: false, ..object.request(location, 1) };
        object.allocate(request)
    }

    /// Destroys the blocks that are too old when `now` recordings have begun.
    pub(super) fn expire(&self, now: u64) {
        let idle = &mut *self.idle.lock();
        idle.bytes = 0;
        for (shape, shelf) in &mut idle.shelves {
            shelf.expire(now);
            idle.bytes += shape.size * shelf.len() as u64;
        }
        if now != u64::MAX {
            idle.now = now;
        }
    }
}

/// A staging buffer. Commands do not track it, so it must be held until the GPU is done with it.
pub(crate) struct Block {
    object: Arc<Object>,
    shape: Shape,
    staging: Arc<Staging>,
}

impl Block {
    pub(crate) fn raw(&self) -> vk::Buffer {
        self.object.raw_buffer()
    }

    /// Its first `length` bytes.
    ///
    /// # Safety
    ///
    /// The GPU is not writing to it.
    pub(crate) unsafe fn bytes(&self, length: usize) -> &[u8] {
        // SAFETY: the caller's promise, and the host writes to a block only through `&mut`.
        unsafe { &*self.object.pointer(0..length as u64) }
    }

    /// # Safety
    ///
    /// The GPU is not using it.
    pub(crate) unsafe fn zero(&mut self, length: usize) {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.object.pointer(0..length as u64) }.fill(0);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let idle = &mut *self.staging.idle.lock();
        if self.shape.size <= PIECE && idle.bytes + self.shape.size <= MOST_IDLE_BYTES {
            idle.bytes += self.shape.size;
            idle.shelves.entry(self.shape).or_default().put(self.object.clone(), idle.now);
        }
    }
}

/// Where some data has been put.
#[derive(Clone, Copy)]
pub(crate) struct Staged {
    pub(crate) buffer: vk::Buffer,
    pub(crate) offset: u64,
}

/// The blocks that one submission uploads from.
#[derive(Default)]
pub(crate) struct Stager {
    blocks: Vec<Block>,
    /// How much of the last block is taken.
    used: u64,
}

impl Stager {
    /// Copies `data` to a multiple of `alignment` in some block.
    pub(crate) fn put(
        &mut self,
        staging: &Arc<Staging>,
        data: &[u8],
        alignment: u64,
    ) -> Result<Staged> {
        let size = data.len() as u64;
        let room = self.blocks.last().map_or(0, |last| last.shape.size);
        let mut offset = self.used.next_multiple_of(alignment);
        if self.blocks.is_empty() || offset + size > room {
            // Blocks double, so that a small recording holds little and a large one needs few.
            let wanted = size.max(PIECE.min(2 * room));
            self.blocks.push(staging.lend(wanted, MemoryLocation::CpuToGpu)?);
            offset = 0;
        }
        self.used = offset + size;
        let block = &self.blocks[self.blocks.len() - 1];
        // SAFETY: the block is ours alone, and no command has been given these bytes yet.
        unsafe { &mut *block.object.pointer(offset..self.used) }.copy_from_slice(data);
        Ok(Staged { buffer: block.raw(), offset })
    }

    /// Gives the blocks back.
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
    }
}
