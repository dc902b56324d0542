//! The scopes that a recording measures.
//!
//! A query that counts cannot span command buffers or passes, and only one of each type can run at a
//! time. So each is begun right before a command that it is to count, and ended wherever a pass or
//! a scope begins or ends. A scope's reading is the sum of the queries that lay within it.

mod pools;
mod readings;

use std::sync::Arc;

use ash::vk::{self, QueryPipelineStatisticFlags as Statistics};

use self::pools::{Kind, Pools, Query};
pub(crate) use self::readings::{Counts, Quantity, Readings};
use crate::device::Gpu;
use crate::{Reading, Result};

/// Where in a recording the next command goes.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) buffer: vk::CommandBuffer,
    /// An open buffer that has no pass, and is `buffer` or runs before it.
    pub(crate) outside: vk::CommandBuffer,
    pub(crate) views: u32,
}

/// A command that can be counted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Activity {
    Dispatch,
    Draw,
    MeshDraw,
}

/// All the queries of one type that counts.
#[derive(Default)]
struct Counter {
    /// That of an open scope, if there is one.
    wanted: Option<Quantity>,
    queries: Vec<Query>,
    /// Whether the last of those has yet to be ended.
    is_running: bool,
}

/// Where a scope begins or ends.
#[derive(Clone, Copy)]
enum Mark {
    Timestamp(Query),
    /// So many of its counter's queries lie before it.
    Position(usize),
}

struct Scope {
    readings: Arc<Readings>,
    name: Arc<str>,
    depth: usize,
    start: Mark,
    end: Option<Mark>,
}

pub(crate) struct Queries {
    pools: Pools,
    /// Those of samples, and of statistics.
    counters: [Counter; 2],
    scopes: Vec<Scope>,
    /// The scopes that have not ended, the outermost first.
    open: Vec<usize>,
}

/// Which of the counters measures `quantity`.
fn counter_of(quantity: Quantity) -> Option<usize> {
    match quantity {
        Quantity::Time { .. } => None,
        Quantity::Samples { .. } => Some(0),
        Quantity::Statistics { .. } => Some(1),
    }
}

/// The query that measures `quantity` of `activity`, if that has any.
fn kind_of(quantity: Quantity, activity: Activity) -> Option<Kind> {
    let Quantity::Statistics { has_meshes } = quantity else {
        let is_draw = activity != Activity::Dispatch;
        return if is_draw { Some(Kind::plain(vk::QueryType::OCCLUSION)) } else { None };
    };
    // Vulkan forbids each kind of draw the statistics of the other (07073 and 07076).
    let statistics = match activity {
        Activity::Dispatch => Statistics::COMPUTE_SHADER_INVOCATIONS,
        // The flags for the stages of a draw are all the bits below that for compute.
        Activity::Draw => Statistics::from_raw(Statistics::COMPUTE_SHADER_INVOCATIONS.as_raw() - 1),
        Activity::MeshDraw if has_meshes => {
            Statistics::FRAGMENT_SHADER_INVOCATIONS
                | Statistics::TASK_SHADER_INVOCATIONS_EXT
                | Statistics::MESH_SHADER_INVOCATIONS_EXT
        }
        Activity::MeshDraw => Statistics::FRAGMENT_SHADER_INVOCATIONS,
    };
    Some(Kind { ty: vk::QueryType::PIPELINE_STATISTICS, statistics })
}

impl Counter {
    /// # Safety
    ///
    /// A running query was begun in `buffer`, and in the same pass or likewise outside any.
    unsafe fn stop(&mut self, device: &ash::Device, buffer: vk::CommandBuffer) {
        if std::mem::take(&mut self.is_running)
            && let Some(query) = self.queries.last()
        {
            // SAFETY: the caller's promise.
            unsafe { device.cmd_end_query(buffer, query.raw_pool, query.first) };
        }
    }
}

impl Queries {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Self {
        Self {
            pools: Pools::new(gpu),
            counters: Default::default(),
            scopes: Vec::new(),
            open: Vec::new(),
        }
    }

    /// Begins a scope, and returns its number.
    ///
    /// # Safety
    ///
    /// `site` is of the recording, which has been [stopped](Self::stop) wherever a pass began or
    /// ended. The device has what `readings` measure.
    pub(crate) unsafe fn begin(
        &mut self,
        site: Site,
        readings: &Arc<Readings>,
        name: &str,
    ) -> Result<usize> {
        // SAFETY: the caller's promise.
        let start = unsafe { self.mark(site, readings.quantity) }?;
        let is_outer = |scope: &&usize| Arc::ptr_eq(&self.scopes[**scope].readings, readings);
        let depth = self.open.iter().filter(is_outer).count();
        let scope = self.scopes.len();
        self.scopes.push(Scope {
            readings: readings.clone(),
            name: name.into(),
            depth,
            start,
            end: None,
        });
        self.open.push(scope);
        self.update_wanted();
        Ok(scope)
    }

    /// Ends a scope. After a failure it has no reading, unless this is called again.
    ///
    /// # Safety
    ///
    /// As for [`begin`](Self::begin).
    pub(crate) unsafe fn end(&mut self, site: Site, scope: usize) -> Result {
        // Those within it are still open only if they panicked.
        if self.open.last().is_some_and(|&last| last > scope) {
            // SAFETY: the caller's promise.
            unsafe { self.stop(site.buffer) };
        }
        self.open.retain(|&open| open < scope);
        self.update_wanted();
        // SAFETY: the caller's promise.
        self.scopes[scope].end =
            Some(unsafe { self.mark(site, self.scopes[scope].readings.quantity) }?);
        Ok(())
    }

    fn update_wanted(&mut self) {
        for counter in &mut self.counters {
            counter.wanted = None;
        }
        for &scope in &self.open {
            let quantity = self.scopes[scope].readings.quantity;
            if let Some(counter) = counter_of(quantity) {
                self.counters[counter].wanted = Some(quantity);
            }
        }
    }

    /// # Safety
    ///
    /// As for [`begin`](Self::begin).
    unsafe fn mark(&mut self, site: Site, quantity: Quantity) -> Result<Mark> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(counter) = counter_of(quantity) {
                let counter = &mut self.counters[counter];
                counter.stop(self.pools.device(), site.buffer);
                return Ok(Mark::Position(counter.queries.len()));
            }
            let query = self.pools.take(Kind::plain(vk::QueryType::TIMESTAMP), site)?;
            let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
            self.pools.device().cmd_write_timestamp2(
                site.buffer,
                stage,
                query.raw_pool,
                query.first,
            );
            Ok(Mark::Timestamp(query))
        }
    }

    #[inline]
    pub(crate) fn is_counting(&self) -> bool {
        self.counters.iter().any(|counter| counter.wanted.is_some())
    }

    /// Has the right queries run for the next command.
    ///
    /// # Safety
    ///
    /// As for [`begin`](Self::begin).
    pub(crate) unsafe fn count(&mut self, site: Site, activity: Activity) -> Result {
        for counter in &mut self.counters {
            let Some(quantity) = counter.wanted else { continue };
            let Some(kind) = kind_of(quantity, activity) else { continue };
            if counter.is_running && counter.queries.last().is_some_and(|query| query.kind == kind)
            {
                continue;
            }
            let mut flags = vk::QueryControlFlags::empty();
            if matches!(quantity, Quantity::Samples { is_precise: true }) {
                flags = vk::QueryControlFlags::PRECISE;
            }
            // SAFETY: the caller's promise, and no other query of the type is running.
            unsafe {
                counter.stop(self.pools.device(), site.buffer);
                let query = self.pools.take(kind, site)?;
                self.pools.device().cmd_begin_query(
                    site.buffer,
                    query.raw_pool,
                    query.first,
                    flags,
                );
                counter.queries.push(query);
            }
            counter.is_running = true;
        }
        Ok(())
    }

    /// Ends the running queries.
    ///
    /// # Safety
    ///
    /// They were begun in `buffer`, and in the same pass or likewise outside any.
    pub(crate) unsafe fn stop(&mut self, buffer: vk::CommandBuffer) {
        for counter in &mut self.counters {
            // SAFETY: the caller's promise.
            unsafe { counter.stop(self.pools.device(), buffer) };
        }
    }

    pub(super) fn has_scopes(&self) -> bool {
        !self.scopes.is_empty()
    }

    /// How many `u64`s the queries give.
    pub(super) fn value_count(&self) -> usize {
        self.pools.starts().pop().unwrap_or(0)
    }

    /// # Safety
    ///
    /// As for [`Pools::record_copy`].
    pub(super) unsafe fn record_copy(&self, commands: vk::CommandBuffer, destination: vk::Buffer) {
        // SAFETY: the caller's promise.
        unsafe { self.pools.record_copy(commands, destination) };
    }

    /// Gives each scope's meter its reading, from the `values` that were copied after a submission.
    pub(super) fn deliver(&self, values: &[u64], submission: u64) {
        let starts = self.pools.starts();
        for Scope { readings, name, depth, start, end } in &self.scopes {
            let mut counts = Counts::default();
            match (readings.quantity, *start, *end) {
                (
                    Quantity::Time { valid_bits, period },
                    Mark::Timestamp(start),
                    Some(Mark::Timestamp(end)),
                ) => {
                    let ticks = end.values(values, &starts)[0]
                        .wrapping_sub(start.values(values, &starts)[0]);
                    // The clock may have wrapped in between.
                    let ticks = ticks & (u64::MAX >> (u64::BITS - valid_bits));
                    counts[0] = (ticks as f64 * f64::from(period)) as u64;
                }
                (quantity, Mark::Position(start), Some(Mark::Position(end))) => {
                    let Some(counter) = counter_of(quantity) else { continue };
                    for query in &self.counters[counter].queries[start..end] {
                        query.add_to(&mut counts, query.values(values, &starts));
                    }
                }
                _ => continue,
            }
            readings.add(Reading { name: name.clone(), depth: *depth, submission, value: counts });
        }
    }

    /// The GPU is done with them all.
    pub(super) fn clear(&mut self) {
        self.pools.clear();
        self.counters = Default::default();
        self.scopes = Vec::new();
        self.open.clear();
    }
}
