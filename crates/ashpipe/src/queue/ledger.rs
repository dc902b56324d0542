//! Entering a submission in the histories of its resources, and taking it out again if it fails.

use std::sync::{Arc, Weak};

use ash::vk;
use foldhash::HashMap;

use super::Crossing;
use super::resources::{GroupRead, Resources};
use crate::Result;
use crate::error::ensure;
use crate::resource::{Group, Object, Uses, address};
use crate::track::{Barrier, Cells, Need, Past, Step};

/// Where a submission stands in the queue.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) serial: u64,
    /// The submissions up to this one need no waiting for.
    pub(super) completed: u64,
}

struct Replaced {
    resource: usize,
    cells: Cells,
    past: Past,
}

struct Acquired {
    resource: usize,
    semaphore: vk::Semaphore,
}

/// The histories change before the driver has the submission, as they are what keeps the host off
/// mapped memory. This notes what they were, for one list of objects.
#[derive(Default)]
pub(super) struct Ledger {
    replaced: Vec<Replaced>,
    acquired: Vec<Acquired>,
    /// An object that another thread was in the middle of reading or writing.
    pub(super) taken: Option<Arc<Object>>,
    /// An object that has been released to other code.
    pub(super) away: Option<Arc<Object>>,
    /// The resources that were away until they arrived.
    returned: Vec<usize>,
}

impl Ledger {
    /// Enters a finished recording, and adds what must come before it to `barrier`.
    pub(super) fn enter(
        &mut self,
        resources: &Resources,
        moment: Moment,
        barrier: &mut Barrier,
    ) -> Result {
        let mut steps = &resources.steps[..];
        for (index, object) in resources.objects.iter().enumerate() {
            let count = steps.iter().take_while(|step| step.resource == index).count();
            let (own, rest) = steps.split_at(count);
            steps = rest;

            let uses = &mut *object.uses.lock();
            ensure!(
                !uses.is_withdrawn,
                WrongOwner,
                "{object} can be used only while it is being presented, within the closure of \
                 `Swapchain::present`"
            );
            if let Some(semaphore) = uses.acquired.take() {
                self.acquired.push(Acquired { resource: index, semaphore });
            }
            if !uses.memberships.is_empty() {
                self.disturb_groups(object, uses, own, moment);
            }
            self.enter_steps(object, uses, own, moment, barrier)?;
        }
        Ok(())
    }

    #[inline]
    fn enter_steps(
        &mut self,
        object: &Arc<Object>,
        uses: &mut Uses,
        steps: &[Step],
        moment: Moment,
        barrier: &mut Barrier,
    ) -> Result {
        if object.is_taken() {
            self.taken = Some(object.clone());
        }
        if uses.is_away {
            self.away = Some(object.clone());
        }
        for step in steps {
            uses.check_loans(object, &step.cells, step.first.writes())?;
            let resource = step.resource;
            let note = |cells, past| self.replaced.push(Replaced { resource, cells, past });
            uses.history.apply(step, moment.serial, moment.completed, barrier, note);
        }
        Ok(())
    }

    /// Enters what a recording takes over from other code. A barrier against everything comes
    /// first, and then `barrier`.
    pub(super) fn enter_arrivals(
        &mut self,
        resources: &Resources,
        serial: u64,
        barrier: &mut Barrier,
    ) -> Result {
        for &Crossing { resource, layout, .. } in &resources.arrivals {
            let object = &resources.objects[resource];
            let uses = &mut *object.uses.lock();
            // Until one of our own is released, writes to it may still be gathered.
            ensure!(
                uses.is_away || object.is_lent(),
                WrongOwner,
                "{object} is acquired, but has not been released since ashpipe last had it"
            );
            if std::mem::take(&mut uses.is_away) {
                self.returned.push(resource);
            }
            for membership in uses.memberships.values() {
                membership.group.disturb(object);
            }
            let writers = vk::PipelineStageFlags2::ALL_COMMANDS;
            let arrived =
                Past { layout, writers, last_write: serial, last_use: serial, ..Past::default() };
            let note = |cells, past| self.replaced.push(Replaced { resource, cells, past });
            uses.history.replace_all(arrived, note);
            if object.is_mapped {
                barrier.add_global(writers, vk::PipelineStageFlags2::HOST);
            }
        }
        Ok(())
    }

    /// If `steps` change a member of groups, tells those, and adds their reads to its history.
    fn disturb_groups(
        &mut self,
        object: &Arc<Object>,
        uses: &mut Uses,
        steps: &[Step],
        moment: Moment,
    ) {
        // Every group holds an image in the same layout.
        let Some(layout) = uses.memberships.values().next().map(|first| first.layout) else {
            return;
        };
        let changes = |step: &&Step| step.first.writes() || step.first.layout != layout;
        let Some(&Step { resource, .. }) = steps.iter().find(changes) else { return };
        for membership in uses.memberships.values() {
            let group = membership.group.disturb(object);
            if group.last_use <= moment.completed {
                continue;
            }
            for cells in membership.runs() {
                let note = |cells, past| self.replaced.push(Replaced { resource, cells, past });
                uses.history.add_readers(cells, &group, note);
            }
        }
    }

    /// The semaphores of the swapchain images that this submission is the first to use.
    pub(super) fn semaphores(&self) -> impl Iterator<Item = vk::Semaphore> {
        self.acquired.iter().map(|acquired| acquired.semaphore)
    }

    /// Undoes all that was entered for `objects`, as the driver did not take the submission.
    pub(super) fn take_back(&mut self, objects: &[Arc<Object>]) {
        for Replaced { resource, cells, past } in self.replaced.drain(..).rev() {
            objects[resource].uses.lock().history.set(cells, past);
        }
        for Acquired { resource, semaphore } in self.acquired.drain(..) {
            objects[resource].uses.lock().acquired = Some(semaphore);
        }
        for resource in self.returned.drain(..) {
            objects[resource].uses.lock().is_away = true;
        }
    }

    /// Lets what was entered stand. Returns how much that was.
    pub(super) fn close(&mut self) -> usize {
        let size = self.replaced.len();
        self.replaced.clear();
        self.acquired.clear();
        self.taken = None;
        self.away = None;
        self.returned.clear();
        size
    }
}

/// A read of a group, with the members that were dirty, as it has been entered.
pub(super) struct GroupEntry {
    group: Arc<Group>,
    /// The group's state as it was.
    past: Past,
    dirty: HashMap<usize, Weak<Object>>,
    pub(super) members: Vec<Arc<Object>>,
    pub(super) ledger: Ledger,
}

impl GroupEntry {
    /// Enters the read in the group's own past, and adds what must come before it to `barrier`.
    pub(super) fn new(read: &GroupRead, moment: Moment, barrier: &mut Barrier) -> Self {
        let GroupRead { ref group, stages } = *read;
        let mut state = group.state.lock();
        let past = state.past;
        let dirty = std::mem::take(&mut state.dirty);
        state.past.forget(moment.completed);
        barrier.add_global(state.past.read(stages, moment.serial), stages);
        if !dirty.is_empty() {
            // Other stages that read the group later must wait for what these wait for now.
            state.past.writers = stages;
            state.past.seen_by = stages;
            state.past.last_write = moment.serial;
        }
        let members = dirty.values().filter_map(Weak::upgrade).collect();
        Self { group: group.clone(), past, dirty, members, ledger: Ledger::default() }
    }

    /// Enters the same `read` in the histories of the members.
    pub(super) fn enter_members(
        &mut self,
        read: &GroupRead,
        moment: Moment,
        barrier: &mut Barrier,
    ) -> Result {
        let mut steps = Vec::new();
        for (resource, member) in self.members.iter().enumerate() {
            let uses = &mut *member.uses.lock();
            let Some(membership) = uses.memberships.get(&address(&self.group)) else { continue };
            let first = Need::read(read.stages).in_layout(membership.layout);
            steps.clear();
            for cells in membership.runs() {
                steps.push(Step { resource, cells, first, last: None });
            }
            self.ledger.enter_steps(member, uses, &steps, moment, barrier)?;
        }
        Ok(())
    }

    pub(super) fn take_back(mut self) {
        self.ledger.take_back(&self.members);
        let mut state = self.group.state.lock();
        state.past = self.past;
        state.dirty.extend(self.dirty);
    }
}
