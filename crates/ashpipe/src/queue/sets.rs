//! The descriptor sets of one recording. Commands that bind the same share one.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{DescriptorWrites, SetLayout};
use foldhash::HashMap;

use super::Queue;
use crate::Result;
use crate::device::Gpu;
use crate::resource::{COPIES_IN_BLOCK, Held, Mappings, Pool, PoolShape, SetKind};

/// Variable counts up to this share their pools. Larger ones share by powers of two.
const LEAST_VARIABLE_ROOM: u32 = 64;

/// A set that this recording has written, and can bind again.
struct Written {
    /// Where its key is among `keys`.
    key: Range<usize>,
    set: vk::DescriptorSet,
}

/// The pool that the next set of some kind comes from.
struct Source {
    /// An index into `pools`, past their end until there is one.
    pool: usize,
    /// How many sets of this kind the recording has.
    taken: usize,
}

pub(crate) struct RecordSets {
    pools: Vec<Pool>,
    sources: HashMap<SetKind, Source>,
    /// By the hash of the key. Of two keys with one hash, the later is remembered.
    written: HashMap<u64, Written>,
    /// The keys of the written sets, end to end. A key is a set's layout and all that it binds.
    keys: Vec<u64>,
    /// See [`expect_copy`](Self::expect_copy).
    copies: usize,
    room_for_copies: Vec<Arc<Mappings>>,
    /// The pools of a recording that is kept. They count against no budget, and are not reused.
    lasting: Vec<Pool>,
    gpu: Arc<Gpu>,
}

impl RecordSets {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Self {
        Self {
            pools: Vec::new(),
            sources: HashMap::default(),
            written: HashMap::default(),
            keys: Vec::new(),
            copies: 0,
            room_for_copies: Vec::new(),
            lasting: Vec::new(),
            gpu: gpu.clone(),
        }
    }

    /// A set that holds set number `index` of `writes`. The recording must hold its resources
    /// already, so that no handle in a key comes to mean another object.
    #[inline]
    pub(crate) fn get(
        &mut self,
        queue: &Queue,
        layout: &SetLayout,
        writes: &DescriptorWrites<Held>,
        index: u32,
    ) -> Result<vk::DescriptorSet> {
        use vk::Handle;
        let variable_count = writes.variable_count(index);
        // The key is built in place, and removed if it is known, to save allocating one.
        let start = self.keys.len();
        self.keys.extend([layout.raw().as_raw(), variable_count.unwrap_or(0).into()]);
        writes.append_key(index, &mut self.keys);
        let key = start..self.keys.len();
        let hash = self.written.hasher().hash_one(&self.keys[key.clone()]);

        if let Some(known) = self.written.get(&hash)
            && self.keys[known.key.clone()] == self.keys[key.clone()]
        {
            self.keys.truncate(start);
            // These shaders may need more of it than those that it was written for.
            writes.check_complete(index)?;
            return Ok(known.set);
        }
        let set = self.take(queue, layout, variable_count)?;
        // SAFETY: the set has this layout and count, and nothing else uses it.
        unsafe { writes.update(index, set) }?;
        self.written.insert(hash, Written { key, set });
        Ok(set)
    }

    /// An unused set, from the recording's current pool for its kind or from a newly borrowed one.
    #[inline]
    fn take(
        &mut self,
        queue: &Queue,
        layout: &SetLayout,
        variable_count: Option<u32>,
    ) -> Result<vk::DescriptorSet> {
        let room = variable_count.map(room_for);
        let source = self.sources.entry(SetKind::new(layout, room));
        let source = source.or_insert(Source { pool: usize::MAX, taken: 0 });
        if self.pools.get(source.pool).is_none_or(Pool::is_full) {
            let shape = PoolShape::new(layout, room, source.taken);
            self.pools.push(queue.with_room(|| borrow_pool(queue, layout, shape))?);
            source.pool = self.pools.len() - 1;
        }
        let set = queue.with_room(|| self.pools[source.pool].take(variable_count))?;
        source.taken += 1;
        Ok(set)
    }

    /// Counts a set that is pushed or has dynamic offsets. lavapipe copies each such set, and keeps
    /// the copy while the commands run.
    #[inline]
    pub(crate) fn expect_copy(&mut self, queue: &Queue) -> Result {
        if self.copies.is_multiple_of(COPIES_IN_BLOCK) {
            let index = self.copies / COPIES_IN_BLOCK;
            let block = queue.with_room(|| queue.gpu.set_pools.lock().room_for_copies(index))?;
            if let Some(block) = block {
                self.room_for_copies.push(block);
            }
        }
        self.copies += 1;
        Ok(())
    }

    /// Takes the pools of a finished recording over from the device.
    pub(super) fn make_lasting(&mut self) {
        self.gpu.set_pools.lock().give_away(&self.pools);
        self.lasting = std::mem::take(&mut self.pools);
        self.written = HashMap::default();
        self.keys = Vec::new();
    }

    /// Gives every pool back to the device.
    ///
    /// # Safety
    ///
    /// The recording was not submitted, or the GPU is done with it.
    pub(super) unsafe fn give_back(&mut self) {
        self.copies = 0;
        self.room_for_copies.clear();
        // SAFETY: the caller's promise.
        unsafe { self.gpu.set_pools.lock().take_back(self.pools.drain(..)) };
        self.sources.clear();
        self.written.clear();
        self.keys.clear();
    }
}

impl Drop for RecordSets {
    fn drop(&mut self) {
        // SAFETY: the queue holds each recording until the GPU is done with it.
        unsafe { self.give_back() };
    }
}

/// The room that each set of a pool has, if the pool is to serve this variable count.
#[inline]
fn room_for(variable_count: u32) -> u32 {
    variable_count.max(LEAST_VARIABLE_ROOM).checked_next_power_of_two().unwrap_or(u32::MAX)
}

/// Borrows a pool from the device. While its pools are over their budget, this waits for earlier
/// submissions, one by one.
fn borrow_pool(queue: &Queue, layout: &SetLayout, shape: PoolShape) -> Result<Pool> {
    // The lock is let go before waiting, as retiring a submission gives pools back.
    match queue.wait_until(|| queue.gpu.set_pools.lock().lend_within_budget(layout, shape))? {
        Some(pool) => Ok(pool),
        None => queue.gpu.set_pools.lock().lend_new(layout, shape),
    }
}
