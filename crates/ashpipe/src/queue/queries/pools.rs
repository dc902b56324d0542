//! The query pools of one recording.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use super::{Counts, Site};
use crate::Result;
use crate::device::Gpu;
use crate::error::failed;

const QUERIES_IN_POOL: u32 = 128;

/// A recording that is recycled keeps at most this many pools.
const MOST_SPARE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kind {
    pub(super) ty: vk::QueryType,
    pub(super) statistics: vk::QueryPipelineStatisticFlags,
}

impl Kind {
    pub(super) fn plain(ty: vk::QueryType) -> Self {
        Self { ty, statistics: vk::QueryPipelineStatisticFlags::empty() }
    }

    /// A bit for each of the [`Counts`] that a query has a value for.
    fn places(self) -> u32 {
        self.statistics.as_raw().max(1)
    }

    fn value_count(self) -> usize {
        self.places().count_ones() as usize
    }
}

/// One query. In a pass with several views, Vulkan takes that many in a row for it.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub(super) raw_pool: vk::QueryPool,
    pub(super) first: u32,
    pub(super) kind: Kind,
    pool: usize,
    views: u32,
}

struct Pool {
    raw: vk::QueryPool,
    kind: Kind,
    /// The commands make the first so many available.
    used: u32,
    /// Those among them whose values are read.
    wanted: Vec<Range<u32>>,
    gpu: Arc<Gpu>,
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the queue holds its recording until the GPU is done with that.
        unsafe { self.gpu.raw().destroy_query_pool(self.raw, None) };
    }
}

pub(super) struct Pools {
    used: Vec<Pool>,
    spare: Vec<Pool>,
    /// The last of each kind among the used.
    filling: Vec<usize>,
    gpu: Arc<Gpu>,
}

impl Pools {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Self {
        Self { used: Vec::new(), spare: Vec::new(), filling: Vec::new(), gpu: gpu.clone() }
    }

    pub(super) fn device(&self) -> &ash::Device {
        self.gpu.raw()
    }

    /// Takes a query that has been reset, which the caller must then make available.
    ///
    /// # Safety
    ///
    /// `site` is of the recording, and the device has queries of this kind.
    pub(super) unsafe fn take(&mut self, kind: Kind, site: Site) -> Result<Query> {
        let has_room = |&index: &usize| {
            let pool = &self.used[index];
            pool.kind == kind && pool.used + site.views <= QUERIES_IN_POOL
        };
        let index = match self.filling.iter().copied().find(has_room) {
            Some(index) => index,
            // SAFETY: the caller's promise.
            None => unsafe { self.add_pool(kind, site) }?,
        };
        let pool = &mut self.used[index];
        let query =
            Query { raw_pool: pool.raw, first: pool.used, kind, pool: index, views: site.views };
        // A timestamp is in the first, and the validation layer denies that the rest are written.
        let count = if kind.ty == vk::QueryType::TIMESTAMP { 1 } else { site.views };
        match pool.wanted.last_mut() {
            Some(run) if run.end == query.first => run.end += count,
            _ => pool.wanted.push(query.first..query.first + count),
        }
        pool.used += site.views;
        Ok(query)
    }

    /// # Safety
    ///
    /// As for [`take`](Self::take).
    unsafe fn add_pool(&mut self, kind: Kind, site: Site) -> Result<usize> {
        let pool = match self.spare.iter().position(|pool| pool.kind == kind) {
            Some(index) => self.spare.swap_remove(index),
            None => {
                let info = vk::QueryPoolCreateInfo::default()
                    .query_type(kind.ty)
                    .pipeline_statistics(kind.statistics)
                    .query_count(QUERIES_IN_POOL);
                // SAFETY: the caller's promise.
                let raw = unsafe { self.device().create_query_pool(&info, None) }
                    .map_err(failed("vkCreateQueryPool"))?;
                Pool { raw, kind, used: 0, wanted: Vec::new(), gpu: self.gpu.clone() }
            }
        };
        // SAFETY: that buffer is open, has no pass, and runs before any use of the pool.
        unsafe { self.device().cmd_reset_query_pool(site.outside, pool.raw, 0, QUERIES_IN_POOL) };
        self.filling.retain(|&index| self.used[index].kind != kind);
        self.filling.push(self.used.len());
        self.used.push(pool);
        Ok(self.used.len() - 1)
    }

    /// Where each pool's values start among those of all, and lastly how many there are.
    pub(super) fn starts(&self) -> Vec<usize> {
        let mut starts = vec![0];
        let mut end = 0;
        for pool in &self.used {
            end += pool.used as usize * pool.kind.value_count();
            starts.push(end);
        }
        starts
    }

    /// Copies the values to their places in `destination`, as `u64`s.
    ///
    /// # Safety
    ///
    /// `commands` is recording, has no pass, and runs after the recording. `destination` has room.
    pub(super) unsafe fn record_copy(&self, commands: vk::CommandBuffer, destination: vk::Buffer) {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        for (pool, start) in self.used.iter().zip(self.starts()) {
            let stride = (pool.kind.value_count() * size_of::<u64>()) as u64;
            for run in &pool.wanted {
                let offset = (start * size_of::<u64>()) as u64 + u64::from(run.start) * stride;
                // SAFETY: the caller's promise, and the recording makes these queries available.
                unsafe {
                    self.device().cmd_copy_query_pool_results(
                        commands,
                        pool.raw,
                        run.start,
                        run.end - run.start,
                        destination,
                        offset,
                        stride,
                        flags,
                    )
                };
            }
        }
    }

    /// The GPU is done with them all.
    pub(super) fn clear(&mut self) {
        self.filling.clear();
        for mut pool in self.used.drain(..) {
            pool.used = 0;
            pool.wanted.clear();
            if self.spare.len() < MOST_SPARE {
                self.spare.push(pool);
            }
        }
    }
}

impl Query {
    /// Its values in each view in turn, among `all`, where the pools have these `starts`.
    pub(super) fn values<'v>(&self, all: &'v [u64], starts: &[usize]) -> &'v [u64] {
        let count = self.kind.value_count();
        &all[starts[self.pool] + self.first as usize * count..][..self.views as usize * count]
    }

    /// Adds its [`values`](Self::values) to `counts`. A driver may spread them over the views.
    pub(super) fn add_to(&self, counts: &mut Counts, values: &[u64]) {
        let places = (0..counts.len()).filter(|place| self.kind.places() >> place & 1 != 0);
        for (place, value) in places.cycle().zip(values) {
            counts[place] = counts[place].wrapping_add(*value);
        }
    }
}
