//! Entering a submission in the histories of its resources, and taking it out again if it fails.

use std::sync::{Arc, Weak};

use ash::vk;
use foldhash::HashMap;

use super::resources::{GroupRead, Resources};
use crate::Result;
use crate::error::ensure;
use crate::resource::{Group, Object, Uses, address};
use crate::track::{Barrier, Cells, Need, Past, Step};

struct Replaced {
    object: Arc<Object>,
    cells: Cells,
    past: Past,
}

struct Acquired {
    image: Arc<Object>,
    semaphore: vk::Semaphore,
}

struct Cleaned {
    group: Arc<Group>,
    past: Past,
    dirty: HashMap<usize, Weak<Object>>,
}

/// The histories change before the driver has the submission, as they are what keeps the host off
/// mapped memory. This notes what they were.
#[derive(Default)]
pub(super) struct Ledger {
    serial: u64,
    completed: u64,
    replaced: Vec<Replaced>,
    acquired: Vec<Acquired>,
    cleaned: Vec<Cleaned>,
}

impl Ledger {
    /// For submission `serial`. Those up to `completed` need no waiting for.
    pub(super) fn open(&mut self, serial: u64, completed: u64) {
        self.serial = serial;
        self.completed = completed;
    }

    /// Enters a finished recording, and adds what must come before it to `barrier`.
    pub(super) fn enter(&mut self, resources: &Resources, barrier: &mut Barrier) -> Result {
        let mut steps = &resources.steps[..];
        for (index, object) in resources.objects.iter().enumerate() {
            let count = steps.iter().take_while(|step| step.resource == index).count();
            let (own, rest) = steps.split_at(count);
            steps = rest;
            self.enter_object(object, &mut object.uses.lock(), own, barrier)?;
        }
        Ok(())
    }

    #[inline]
    fn enter_object(
        &mut self,
        object: &Arc<Object>,
        uses: &mut Uses,
        steps: &[Step],
        barrier: &mut Barrier,
    ) -> Result {
        ensure!(!uses.is_withdrawn, "{object} can be used only while it is being presented");
        if let Some(semaphore) = uses.acquired.take() {
            self.acquired.push(Acquired { image: object.clone(), semaphore });
        }
        for step in steps {
            uses.check_loans(object, &step.cells, step.first.writes())?;
        }
        let mut note =
            |cells, past| self.replaced.push(Replaced { object: object.clone(), cells, past });
        for membership in uses.memberships.values() {
            let disturbs =
                |step: &Step| step.first.writes() || step.first.layout != membership.layout;
            if !steps.iter().any(disturbs) {
                break;
            }
            let group = membership.group.disturb(object);
            if group.last_use > self.completed {
                for cells in membership.runs() {
                    uses.history.add_readers(cells, &group, &mut note);
                }
            }
        }
        for step in steps {
            uses.history.apply(step, self.serial, self.completed, barrier, &mut note);
        }
        Ok(())
    }

    /// Enters a read of a group, and adds what must come before it to `barrier`. Returns the members
    /// that its transitions are of.
    pub(super) fn enter_group(
        &mut self,
        read: &GroupRead,
        barrier: &mut Barrier,
    ) -> Result<Vec<Arc<Object>>> {
        let GroupRead { ref group, stages } = *read;
        let mut state = group.state.lock();
        let dirty = std::mem::take(&mut state.dirty);
        let members: Vec<_> = dirty.values().filter_map(Weak::upgrade).collect();
        self.cleaned.push(Cleaned { group: group.clone(), past: state.past, dirty });
        state.past.forget(self.completed);
        barrier.add_global(state.past.read(stages, self.serial), stages);
        if !members.is_empty() {
            // Other stages that read the group later must wait for what these wait for now.
            state.past.writers = stages;
            state.past.seen_by = stages;
            state.past.last_write = self.serial;
        }
        drop(state);

        let mut steps = Vec::new();
        for (resource, member) in members.iter().enumerate() {
            let uses = &mut *member.uses.lock();
            let Some(membership) = uses.memberships.get(&address(group)) else { continue };
            let first = Need::read(stages).in_layout(membership.layout);
            steps.clear();
            for cells in membership.runs() {
                steps.push(Step { resource, cells, first, last: None });
            }
            self.enter_object(member, uses, &steps, barrier)?;
        }
        Ok(members)
    }

    /// The semaphores of the swapchain images that this submission is the first to use.
    pub(super) fn semaphores(&self) -> impl Iterator<Item = vk::Semaphore> {
        self.acquired.iter().map(|acquired| acquired.semaphore)
    }

    /// Undoes all that was entered, as the driver did not take the submission.
    pub(super) fn take_back(&mut self) {
        for Replaced { object, cells, past } in self.replaced.drain(..).rev() {
            object.uses.lock().history.set(cells, past);
        }
        for Acquired { image, semaphore } in self.acquired.drain(..) {
            image.uses.lock().acquired = Some(semaphore);
        }
        for Cleaned { group, past, dirty } in self.cleaned.drain(..) {
            let mut state = group.state.lock();
            state.past = past;
            state.dirty.extend(dirty);
        }
    }

    /// Lets what was entered stand. Returns how much that was.
    pub(super) fn close(&mut self) -> usize {
        let size = self.replaced.len();
        self.replaced.clear();
        self.acquired.clear();
        self.cleaned.clear();
        size
    }
}
