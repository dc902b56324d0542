//! The descriptor sets of one recording. Commands that bind the same share one.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{Caller, DescriptorWrites, SetLayout};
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
    kind: SetKind,
    /// An index into `pools`, once there is one.
    pool: Option<usize>,
    /// How many sets of this kind the recording has.
    taken: usize,
}

/// The pools that a recording has borrowed.
#[derive(Default)]
struct Supply {
    pools: Vec<Pool>,
    sources: Vec<Source>,
    /// From a kind to its index in `sources`.
    indices: HashMap<SetKind, usize>,
    /// The index of the source that was used last.
    last: usize,
}

impl Supply {
    /// An unused set, from the current pool for its kind or from a newly borrowed one.
    #[inline(always)]
    fn take(
        &mut self,
        queue: &Queue,
        layout: &SetLayout,
        variable_count: Option<u32>,
    ) -> Result<vk::DescriptorSet> {
        let room = variable_count.map(room_for);
        let kind = SetKind::new(layout, room);
        if self.sources.get(self.last).is_none_or(|source| source.kind != kind) {
            self.switch_to(kind);
        }
        let source = &mut self.sources[self.last];
        let pool = match source.pool {
            Some(pool) if !self.pools[pool].is_full() => pool,
            _ => {
                self.pools.push(borrow_pool(queue, layout, room, source.taken)?);
                *source.pool.insert(self.pools.len() - 1)
            }
        };
        let pool = &mut self.pools[pool];
        let set = match pool.take_allocated() {
            Some(set) => set,
            None => queue.with_room(|| pool.take(variable_count))?,
        };
        source.taken += 1;
        Ok(set)
    }

    fn switch_to(&mut self, kind: SetKind) {
        self.last = *self.indices.entry(kind).or_insert_with(|| {
            self.sources.push(Source { kind, pool: None, taken: 0 });
            self.sources.len() - 1
        });
    }
}

pub(crate) struct RecordSets {
    supply: Supply,
    written: Vec<Written>,
    /// From the hash of a key to its index in `written`. Of two keys with one hash, the later is
    /// remembered. The entries are small, as each lookup lands somewhere else.
    by_hash: HashMap<u32, u32>,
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
            supply: Supply::default(),
            written: Vec::new(),
            by_hash: HashMap::default(),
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
        let hash = self.by_hash.hasher().hash_one(&self.keys[key.clone()]) as u32;

        // These shaders may need more of a known set than those that it was written for.
        if let Err(error) = writes.check_complete_as(index, Caller::Recorder) {
            self.keys.truncate(start);
            return Err(error.into());
        }
        let entry = self.by_hash.entry(hash);
        if let Entry::Occupied(known) = &entry
            && let known = &self.written[*known.get() as usize]
            && self.keys[known.key.clone()] == self.keys[key.clone()]
        {
            self.keys.truncate(start);
            return Ok(known.set);
        }
        let set = self.supply.take(queue, layout, variable_count)?;
        entry.insert_entry(self.written.len() as u32);
        self.written.push(Written { key, set });
        // SAFETY: the set has this layout and count, and nothing else uses it.
        unsafe { writes.update_part(index, set) };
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
        self.gpu.set_pools.lock().give_away(&self.supply.pools);
        self.lasting = std::mem::take(&mut self.supply.pools);
        self.written = Vec::new();
        self.by_hash = HashMap::default();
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
        // In reverse, so that the next recording borrows them in the same order.
        // SAFETY: the caller's promise.
        unsafe { self.gpu.set_pools.lock().take_back(self.supply.pools.drain(..).rev()) };
        self.supply.sources.clear();
        self.supply.indices.clear();
        self.written.clear();
        self.by_hash.clear();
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

/// Borrows a pool from the device, for a recording that has `taken` such sets already. While the
/// device's pools are over their budget, this waits for earlier submissions, one by one.
#[cold]
fn borrow_pool(queue: &Queue, layout: &SetLayout, room: Option<u32>, taken: usize) -> Result<Pool> {
    let shape = PoolShape::new(layout, room, taken);
    let pools = &queue.gpu.set_pools;
    queue.with_room(|| {
        // The lock is let go before waiting, as retiring a submission gives pools back.
        match queue.wait_until(|| pools.lock().lend_within_budget(layout, shape))? {
            Some(pool) => Ok(pool),
            None => pools.lock().lend_new(layout, shape),
        }
    })
}
