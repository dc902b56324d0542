//! All of a device's descriptor pools, and the bounds on them.

use ash::vk;
use ashpipe_layout::SetLayout;
use ashpipe_pipeline::Abilities;
use foldhash::HashMap;

use super::pool::{Pool, PoolShape};
use crate::{Error, Result};

/// Past either, a recording waits for earlier submissions to give their pools back.
const SET_BUDGET: usize = 32_768;
const DESCRIPTOR_BUDGET: u64 = 1 << 22;

/// A pool that stays idle for this many recordings is destroyed, by twice as many at the latest.
const IDLE_RECORDINGS: u64 = 256;

struct Idle {
    pool: Pool,
    /// The count of recordings when it came back.
    since: u64,
}

/// The kept sets of one layout and one variable count.
#[derive(Default)]
struct Kept {
    pools: Vec<Pool>,
    free: Vec<vk::DescriptorSet>,
    lent: usize,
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
    recordings: u64,
    kept: HashMap<(vk::DescriptorSetLayout, Option<u32>), Kept>,
    kept_room: Room,
    /// How many sets the driver survives.
    most_sets: usize,
}

impl SetPools {
    pub(crate) fn new(abilities: &Abilities) -> Self {
        Self {
            idle: HashMap::default(),
            transient_room: Room::default(),
            recordings: 0,
            kept: HashMap::default(),
            kept_room: Room::default(),
            most_sets: most_sets(abilities).unwrap_or(usize::MAX),
        }
    }

    /// A pool for a recording. `None` if that would exceed the budget, unless it `may_exceed`.
    pub(crate) fn lend(
        &mut self,
        layout: &SetLayout,
        shape: PoolShape,
        may_exceed: bool,
    ) -> Result<Option<Pool>> {
        if let Some(idle) = self.idle.get_mut(&shape).and_then(Vec::pop) {
            return Ok(Some(idle.pool));
        }
        if self.is_spent() {
            self.release_idle();
        }
        if self.is_spent() && !may_exceed {
            return Ok(None);
        }
        let pool = self.create(layout, shape)?;
        self.transient_room.add(shape);
        Ok(Some(pool))
    }

    fn is_spent(&self) -> bool {
        self.transient_room.sets > SET_BUDGET || self.transient_room.descriptors > DESCRIPTOR_BUDGET
    }

    fn create(&self, layout: &SetLayout, shape: PoolShape) -> Result<Pool> {
        if self.transient_room.sets + self.kept_room.sets + shape.sets > self.most_sets {
            return Err(Error::OutOfMemory(format!(
                "lavapipe can have only {} descriptor sets at once under this system's \
                 vm.max_map_count; submit in smaller parts, or use dynamic offsets or push \
                 descriptors",
                self.most_sets
            )));
        }
        Pool::new(layout, shape)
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
            if self.is_spent() || unsafe { pool.reset() }.is_err() {
                self.transient_room.remove(pool.shape);
            } else {
                let since = self.recordings;
                self.idle.entry(pool.shape).or_default().push(Idle { pool, since });
            }
        }
        if self.recordings.is_multiple_of(IDLE_RECORDINGS) {
            self.release_idle_since(self.recordings - IDLE_RECORDINGS);
        }
    }

    /// Destroys the pools that no recording has.
    pub(crate) fn release_idle(&mut self) {
        self.release_idle_since(u64::MAX);
    }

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

    /// A set to keep. It may hold the descriptors of an earlier use.
    pub(super) fn keep(
        &mut self,
        layout: &SetLayout,
        variable_count: Option<u32>,
    ) -> Result<vk::DescriptorSet> {
        let key = (layout.raw(), variable_count);
        let mut kept = self.kept.remove(&key).unwrap_or_default();
        let set = self.keep_from(&mut kept, layout, variable_count);
        self.store(key, kept);
        set
    }

    fn keep_from(
        &mut self,
        kept: &mut Kept,
        layout: &SetLayout,
        variable_count: Option<u32>,
    ) -> Result<vk::DescriptorSet> {
        if kept.free.is_empty() && kept.pools.last().is_none_or(Pool::is_full) {
            let shape = PoolShape::new(layout, variable_count, kept.lent);
            kept.pools.push(self.create(layout, shape)?);
            self.kept_room.add(shape);
        }
        let last = kept.pools.len() - 1;
        let set = match kept.free.pop() {
            Some(set) => set,
            None => kept.pools[last].take(variable_count)?,
        };
        kept.lent += 1;
        Ok(set)
    }

    /// Takes back a kept set that nothing uses any more.
    pub(super) fn let_go(
        &mut self,
        layout: &SetLayout,
        variable_count: Option<u32>,
        set: vk::DescriptorSet,
    ) {
        let key = (layout.raw(), variable_count);
        let Some(mut kept) = self.kept.remove(&key) else { return };
        kept.free.push(set);
        kept.lent -= 1;
        self.store(key, kept);
    }

    /// The pools go with the last set of their kind.
    fn store(&mut self, key: (vk::DescriptorSetLayout, Option<u32>), kept: Kept) {
        if kept.lent > 0 {
            self.kept.insert(key, kept);
            return;
        }
        for pool in kept.pools {
            self.kept_room.remove(pool.shape);
        }
    }
}

/// lavapipe maps memory for each set, and crashes when Linux grants the process no more mappings.
/// That of Mesa 22 maps none.
fn most_sets(abilities: &Abilities) -> Option<usize> {
    /// For the program's libraries, stacks and heaps.
    const SPARE_MAPPINGS: usize = 5_000;
    if abilities.driver().driver_id != vk::DriverId::MESA_LLVMPIPE
        || vk::api_version_major(abilities.properties().driver_version) < 23
    {
        return None;
    }
    let mappings = std::fs::read_to_string("/proc/sys/vm/max_map_count").ok()?;
    mappings.trim().parse::<usize>().ok()?.checked_sub(SPARE_MAPPINGS)
}
