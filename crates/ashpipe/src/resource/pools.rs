//! All of a device's descriptor pools, and the bounds on them.

use std::sync::{Arc, Weak};

use ashpipe_layout::SetLayout;
use ashpipe_pipeline::Abilities;
use foldhash::HashMap;

use super::kept_pools::KeptPools;
use super::pool::{Pool, PoolShape, SetKind};
use super::{MappingLimit, Mappings};
use crate::Result;
use crate::queue::IDLE_RECORDINGS;

/// Past either, a recording waits for earlier submissions to give their pools back.
const SET_BUDGET: usize = 32_768;
const DESCRIPTOR_BUDGET: u64 = 1 << 22;

/// Room for a driver's copies of sets is taken in blocks of this many.
pub(crate) const COPIES_IN_BLOCK: usize = 256;

struct Idle {
    pool: Pool,
    /// The count of recordings when it came back.
    since: u64,
}

/// The room in some pools.
#[derive(Default)]
struct Room {
    sets: usize,
    descriptors: u64,
}

impl Room {
    fn add(&mut self, shape: PoolShape) {
        self.sets += shape.sets;
        self.descriptors += shape.descriptors;
    }

    fn remove(&mut self, shape: PoolShape) {
        self.sets -= shape.sets;
        self.descriptors -= shape.descriptors;
    }
}

pub(crate) struct SetPools {
    /// Recordings borrow whole pools. These are the ones that none has.
    idle: HashMap<PoolShape, Vec<Idle>>,
    /// Of the recordings' pools, borrowed or idle.
    transient_room: Room,
    /// How many recordings have given their pools back. Idle pools age by this count.
    recordings: u64,
    pub(super) kept: HashMap<SetKind, KeptPools>,
    pub(super) limit: Option<MappingLimit>,
    /// The blocks of [`room_for_copies`](Self::room_for_copies). Recordings hold them.
    copies: HashMap<usize, Weak<Mappings>>,
}

impl SetPools {
    pub(crate) fn new(abilities: &Abilities) -> Self {
        Self {
            idle: HashMap::default(),
            transient_room: Room::default(),
            recordings: 0,
            kept: HashMap::default(),
            limit: MappingLimit::of(abilities),
            copies: HashMap::default(),
        }
    }

    /// A pool for a recording. `None` if that would exceed the budget.
    pub(crate) fn lend_within_budget(
        &mut self,
        layout: &SetLayout,
        shape: PoolShape,
    ) -> Result<Option<Pool>> {
        if let Some(pools) = self.idle.get_mut(&shape)
            && let Some(idle) = pools.pop()
        {
            return Ok(Some(idle.pool));
        }
        // Idle pools of other shapes count against the budget too.
        if self.is_spent() {
            self.release_idle();
        }
        if self.is_spent() {
            return Ok(None);
        }
        self.lend_new(layout, shape).map(Some)
    }

    /// A new pool for a recording, whatever the budget.
    pub(crate) fn lend_new(&mut self, layout: &SetLayout, shape: PoolShape) -> Result<Pool> {
        let pool = Pool::new(layout, shape, self.limit)?;
        self.transient_room.add(shape);
        Ok(pool)
    }

    /// Lets a recording have `pools` for good.
    pub(crate) fn give_away(&mut self, pools: &[Pool]) {
        for pool in pools {
            self.transient_room.remove(pool.shape);
        }
    }

    fn is_spent(&self) -> bool {
        self.transient_room.sets > SET_BUDGET
            || self.transient_room.descriptors > DESCRIPTOR_BUDGET
            || self.limit.is_some_and(MappingLimit::is_near)
    }

    /// Room for block number `index` of the sets that the driver copies while it runs a recording.
    /// Recordings run one at a time, so they share it. `None` if the driver needs no such room.
    pub(crate) fn room_for_copies(&mut self, index: usize) -> Result<Option<Arc<Mappings>>> {
        let Some(limit) = self.limit else { return Ok(None) };
        if let Some(known) = self.copies.get(&index)
            && let Some(block) = known.upgrade()
        {
            return Ok(Some(block));
        }
        let block = Arc::new(limit.take(COPIES_IN_BLOCK)?);
        self.copies.insert(index, Arc::downgrade(&block));
        Ok(Some(block))
    }

    /// Takes back all the pools of one recording.
    ///
    /// # Safety
    ///
    /// Nothing uses their sets any more.
    pub(crate) unsafe fn take_back(&mut self, pools: impl Iterator<Item = Pool>) {
        self.recordings += 1;
        for mut pool in pools {
            // SAFETY: the caller's promise.
            let is_reusable = !self.is_spent() && unsafe { pool.reset() }.is_ok();
            if is_reusable {
                let since = self.recordings;
                self.idle.entry(pool.shape).or_default().push(Idle { pool, since });
            } else {
                self.transient_room.remove(pool.shape);
            }
        }
        if self.recordings >= IDLE_RECORDINGS && self.recordings.is_multiple_of(IDLE_RECORDINGS / 4)
        {
            self.release_idle_since(self.recordings - IDLE_RECORDINGS);
        }
    }

    /// Destroys the pools that no recording has.
    pub(crate) fn release_idle(&mut self) {
        self.release_idle_since(u64::MAX);
    }

    /// Destroys the pools that have been idle since this count of recordings, or longer.
    fn release_idle_since(&mut self, recording: u64) {
        self.idle.retain(|&shape, pools| {
            // The oldest come first.
            let count = pools.partition_point(|idle| idle.since <= recording);
            for _ in pools.drain(..count) {
                self.transient_room.remove(shape);
            }
            !pools.is_empty()
        });
    }
}
