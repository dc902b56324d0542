//! The descriptor sets that outlast a recording, and the pools that they come from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::SetLayout;

use super::MappingLimit;
use super::pool::{Pool, PoolShape, SetKind};
use crate::device::Gpu;
use crate::{Device, Result};

// With more spare room than either, a pool is destroyed as soon as it is empty.
const MOST_SPARE_SETS: usize = 512;
const MOST_SPARE_DESCRIPTORS: u64 = 1 << 16;

/// A set, which goes back to its pool when this is dropped. It may hold the descriptors of an
/// earlier use.
pub(crate) struct PooledSet {
    pub(crate) raw: vk::DescriptorSet,
    kind: SetKind,
    pool: u64,
    gpu: Arc<Gpu>,
}

impl PooledSet {
    pub(super) fn new(
        device: &Device,
        layout: &SetLayout,
        variable_count: Option<u32>,
    ) -> Result<Self> {
        let gpu = device.gpu();
        let kind = SetKind::new(layout, variable_count);
        let (pool, raw) = device.queue().with_room(|| {
            let all = &mut *gpu.set_pools.lock();
            let pools = all.kept.entry(kind).or_default();
            let taken = pools.take(layout, variable_count, all.limit);
            if pools.lent == 0 {
                all.kept.remove(&kind);
            }
            taken
        })?;
        Ok(Self { raw, kind, pool, gpu: gpu.clone() })
    }
}

impl Drop for PooledSet {
    fn drop(&mut self) {
        let all = &mut *self.gpu.set_pools.lock();
        let Some(pools) = all.kept.get_mut(&self.kind) else { return };
        pools.give_back(self.pool, self.raw);
        if pools.lent == 0 {
            all.kept.remove(&self.kind);
        }
    }
}

struct KeptPool {
    pool: Pool,
    /// Those that have come back.
    free: Vec<vk::DescriptorSet>,
    lent: usize,
}

/// The pools for one layout and one variable count.
#[derive(Default)]
pub(super) struct KeptPools {
    /// By their numbers, which are never reused.
    pools: BTreeMap<u64, KeptPool>,
    /// The oldest is filled first, so that the newer ones come to be empty.
    with_room: BTreeSet<u64>,
    added: u64,
    lent: usize,
    /// How many sets all the pools can hold.
    room: usize,
}

impl KeptPools {
    /// A set, and the number of its pool.
    fn take(
        &mut self,
        layout: &SetLayout,
        variable_count: Option<u32>,
        limit: Option<MappingLimit>,
    ) -> Result<(u64, vk::DescriptorSet)> {
        if self.with_room.is_empty() {
            let pool = Pool::new(layout, PoolShape::new(layout, variable_count, self.lent), limit)?;
            self.added += 1;
            self.room += pool.shape.sets;
            self.pools.insert(self.added, KeptPool { pool, free: Vec::new(), lent: 0 });
            self.with_room.insert(self.added);
        }
        let number = *self.with_room.first().expect("one has just been added");
        let kept = self.pools.get_mut(&number).expect("a pool with room exists");
        let set = match kept.free.pop() {
            Some(set) => set,
            None => kept.pool.take(variable_count)?,
        };
        kept.lent += 1;
        self.lent += 1;
        if kept.lent == kept.pool.shape.sets {
            self.with_room.remove(&number);
        }
        Ok((number, set))
    }

    fn give_back(&mut self, number: u64, set: vk::DescriptorSet) {
        let Some(kept) = self.pools.get_mut(&number) else { return };
        kept.free.push(set);
        kept.lent -= 1;
        self.lent -= 1;
        self.with_room.insert(number);
        let PoolShape { sets, descriptors, .. } = kept.pool.shape;
        let spare_sets = self.room - self.lent;
        let spare_descriptors = descriptors / sets as u64 * spare_sets as u64;
        let has_too_much =
            spare_sets > MOST_SPARE_SETS || spare_descriptors > MOST_SPARE_DESCRIPTORS;
        if kept.lent == 0 && has_too_much {
            self.room -= sets;
            self.pools.remove(&number);
            self.with_room.remove(&number);
        }
    }
}
