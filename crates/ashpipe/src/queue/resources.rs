//! The buffers, images and groups of one recording, which its tracker knows only by number.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk::{self, PipelineStageFlags2 as Stages};
use foldhash::HashMap;

use super::{Crossing, barriers};
use crate::Result;
use crate::device::Gpu;
use crate::error::ensure;
use crate::resource::{Group, Membership, Object, Region, address};
use crate::track::{Barrier, Cells, Need, Step, Tracker};

/// A group that a recording reads.
pub(super) struct GroupRead {
    pub(super) group: Arc<Group>,
    pub(super) stages: Stages,
}

pub(crate) struct Resources {
    pub(crate) tracker: Tracker,
    /// What has been settled, and not yet recorded.
    pub(crate) barrier: Barrier,
    pub(super) objects: Vec<Arc<Object>>,
    groups: Vec<Arc<Group>>,
    /// From the address of an object, or of a group, to its index.
    indices: HashMap<usize, usize>,
    group_indices: HashMap<usize, usize>,
    /// How many of the device's joins the tracker knows of.
    joins_seen: u64,
    /// These two are filled by [`finish`](Self::finish).
    pub(super) steps: Vec<Step>,
    pub(super) group_reads: Vec<GroupRead>,
    pub(crate) arrivals: Vec<Crossing>,
    pub(crate) departures: Vec<Crossing>,
    pub(super) gpu: Arc<Gpu>,
}

impl Resources {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Self {
        Self {
            tracker: Tracker::default(),
            barrier: Barrier::default(),
            objects: Vec::new(),
            groups: Vec::new(),
            indices: HashMap::default(),
            group_indices: HashMap::default(),
            joins_seen: 0,
            steps: Vec::new(),
            group_reads: Vec::new(),
            arrivals: Vec::new(),
            departures: Vec::new(),
            gpu: gpu.clone(),
        }
    }

    /// The index of `object`, which is held from now on.
    #[inline(always)]
    pub(crate) fn index(&mut self, object: &Arc<Object>) -> Result<usize> {
        match self.indices.get(&address(object)) {
            Some(&index) => Ok(index),
            None => self.add(object),
        }
    }

    #[inline(never)]
    fn add(&mut self, object: &Arc<Object>) -> Result<usize> {
        ensure!(
            Arc::ptr_eq(&object.gpu, &self.gpu),
            WrongDevice,
            "{object} belongs to another device"
        );
        if self.objects.is_empty() {
            self.joins_seen = self.gpu.joins.count();
        }
        let index = self.tracker.add_resource(object.handle.cell_count());
        self.indices.insert(address(object), index);
        self.objects.push(object.clone());
        self.link(index);
        Ok(index)
    }

    fn group_index(&mut self, group: &Arc<Group>) -> usize {
        *self.group_indices.entry(address(group)).or_insert_with(|| {
            self.groups.push(group.clone());
            self.tracker.add_group(group.spares_targets)
        })
    }

    /// Tells the tracker which groups object number `index` is in.
    #[inline]
    fn link(&mut self, index: usize) {
        if !self.objects[index].was_member.load(Ordering::SeqCst) {
            return;
        }
        let object = self.objects[index].clone();
        for membership in object.uses.lock().memberships.values() {
            self.link_to(index, membership);
        }
    }

    fn link_to(&mut self, index: usize, membership: &Membership) {
        let group = self.group_index(&membership.group);
        self.tracker.link(group, index, &membership.runs(), membership.layout);
    }

    /// Links the objects that have joined a group since they were added.
    #[cold]
    fn link_new_members(&mut self) {
        let Some(joins) = self.gpu.joins.since(&mut self.joins_seen) else {
            return (0..self.objects.len()).for_each(|index| self.link(index));
        };
        for join in joins {
            let Some(&index) = self.indices.get(&join.object) else { continue };
            let object = self.objects[index].clone();
            if let Some(membership) = object.uses.lock().memberships.get(&join.group) {
                self.link_to(index, membership);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn need_buffer(&mut self, object: &Arc<Object>, bytes: Cells, need: Need) -> Result {
        let index = self.index(object)?;
        self.tracker.need(index, bytes, need);
        Ok(())
    }

    #[inline]
    pub(crate) fn need_image(
        &mut self,
        object: &Arc<Object>,
        region: &Region,
        need: Need,
    ) -> Result {
        let index = self.index(object)?;
        for cells in object.cells_of(region) {
            self.tracker.need(index, cells, need);
        }
        Ok(())
    }

    pub(crate) fn need_group(&mut self, group: &Arc<Group>, stages: Stages) {
        if !self.objects.is_empty() && self.joins_seen != self.gpu.joins.count() {
            self.link_new_members();
        }
        let index = self.group_index(group);
        self.tracker.need_group(index, stages);
    }

    /// Whether `object` has this `index`.
    pub(crate) fn is(&self, index: usize, object: &Arc<Object>) -> bool {
        Arc::ptr_eq(&self.objects[index], object)
    }

    /// Object number `index`.
    pub(crate) fn object(&self, index: usize) -> &Object {
        &self.objects[index]
    }

    /// Records the barrier that has been settled. Returns whether there was one.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the device, outside any pass.
    #[inline]
    pub(crate) unsafe fn record_barrier(&mut self, commands: vk::CommandBuffer) -> bool {
        if self.barrier.is_empty() {
            return false;
        }
        // SAFETY: the caller's promise.
        unsafe { barriers::record(self.gpu.raw(), commands, &mut self.barrier, &self.objects) };
        true
    }

    /// Settles the next command, and records its barrier. Returns whether there was one.
    ///
    /// # Safety
    ///
    /// As for [`record_barrier`](Self::record_barrier).
    #[inline]
    pub(crate) unsafe fn order(&mut self, commands: vk::CommandBuffer) -> bool {
        self.tracker.settle(&mut self.barrier).expect("outside a pass there are no obstacles");
        // SAFETY: the caller's promise.
        unsafe { self.record_barrier(commands) }
    }

    /// Sums the recording up, and settles the barrier that lets the host read what it writes.
    pub(super) fn finish(&mut self) {
        self.tracker.finish(&mut self.steps);
        for (index, group) in self.groups.iter().enumerate() {
            let stages = self.tracker.group_stages(index);
            if !stages.is_empty() {
                self.group_reads.push(GroupRead { group: group.clone(), stages });
            }
        }
        // Waiting for a fence does not by itself make writes visible to the host.
        for step in &self.steps {
            if let Some(last) = step.last
                && self.objects[step.resource].is_mapped
            {
                self.barrier.add_global(last.writers, Stages::HOST);
            }
        }
    }

    /// Frees all that a finished recording does not need in order to be submitted.
    pub(super) fn shrink(&mut self) {
        self.tracker = Tracker::default();
        self.indices = HashMap::default();
        self.group_indices = HashMap::default();
        self.groups = Vec::new();
    }

    /// Lets go of every resource. The memory is kept.
    pub(super) fn clear(&mut self) {
        self.tracker.clear();
        self.barrier.clear();
        self.objects.clear();
        self.groups.clear();
        self.indices.clear();
        self.group_indices.clear();
        self.steps.clear();
        self.group_reads.clear();
        self.arrivals.clear();
        self.departures.clear();
    }
}
