//! The resources of a large array of descriptors, which submissions read as one.
//!
//! A member's own history leaves out those reads. Whatever changes a member asks its groups for
//! them, and marks it as *dirty* there. The next submission that uses the group orders just its
//! dirty members.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use ash::vk;
use foldhash::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Object, Part};
use crate::track::{Cells, Past, Spans};

/// A member with more runs than this, if it is a buffer, counts with the gaps between them.
const MOST_RUNS: usize = 64;

/// How many joins the log remembers.
const LOG_LENGTH: usize = 1024;

/// Its lock is taken last, and never while waiting for a member's.
pub(crate) struct Group {
    /// See [`Tracker::add_group`](crate::track::Tracker::add_group).
    pub(crate) spares_targets: bool,
    pub(crate) state: Mutex<GroupState>,
}

#[derive(Default)]
pub(crate) struct GroupState {
    /// It counts as written by the submissions that order changes to its members.
    pub(crate) past: Past,
    /// By their addresses.
    pub(crate) dirty: HashMap<usize, Weak<Object>>,
}

impl Group {
    pub(super) fn new(spares_targets: bool) -> Arc<Self> {
        Arc::new(Self { spares_targets, state: Mutex::default() })
    }

    /// Marks a member as dirty, and returns how the group has been read.
    pub(crate) fn disturb(&self, member: &Arc<Object>) -> Past {
        let mut state = self.state.lock();
        state.dirty.entry(address(member)).or_insert_with(|| Arc::downgrade(member));
        state.past
    }
}

#[inline]
pub(crate) fn address<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

/// What an object knows of a group that it is in.
pub(crate) struct Membership {
    pub(crate) group: Arc<Group>,
    pub(crate) layout: vk::ImageLayout,
    /// Those of every descriptor since it joined, even one that is gone.
    held: Spans<bool>,
    descriptors: usize,
}

impl Membership {
    /// The cells that the group holds.
    pub(crate) fn runs(&self) -> SmallVec<[Cells; 1]> {
        let mut runs = SmallVec::new();
        self.held.visit(self.held.all(), |cells, &is_held| {
            if is_held {
                runs.push(cells);
            }
        });
        runs
    }

    fn hold(&mut self, cells: Cells) {
        self.held.update(cells, |_, is_held| *is_held = true);
        // An image cannot do this, as the gaps may be in use in other layouts.
        if self.layout == vk::ImageLayout::UNDEFINED && self.held.count() > MOST_RUNS {
            let runs = self.runs();
            let hull = runs[0].start..runs[runs.len() - 1].end;
            self.held.update(hull, |_, is_held| *is_held = true);
        }
    }
}

/// A descriptor's part is in a group until this is dropped.
pub(crate) struct Member {
    group: Arc<Group>,
    pub(crate) part: Part,
}

impl Member {
    pub(super) fn join(group: &Arc<Group>, part: Part) -> Self {
        let Part { ref object, layout, .. } = part;
        let mut uses = object.uses.lock();
        let membership = uses.memberships.entry(address(group)).or_insert_with(|| Membership {
            group: group.clone(),
            layout,
            held: Spans::new(object.handle.cell_count(), false),
            descriptors: 0,
        });
        membership.descriptors += 1;
        membership.hold(part.cells.clone());
        drop(uses);

        group.disturb(object);
        object.was_member.store(true, Ordering::SeqCst);
        object.gpu.joins.add(object);
        Self { group: group.clone(), part }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // Whatever holds a member outlives the submissions that may read it through the group.
        let mut uses = self.part.object.uses.lock();
        let key = address(&self.group);
        let Some(membership) = uses.memberships.get_mut(&key) else { return };
        membership.descriptors -= 1;
        if membership.descriptors == 0 {
            uses.memberships.remove(&key);
            self.group.state.lock().dirty.remove(&address(&self.part.object));
        }
    }
}

/// The objects that have lately joined any group. An open recording may be tracking one already.
#[derive(Default)]
pub(crate) struct JoinLog {
    count: AtomicU64,
    /// Their addresses, with the latest first.
    recent: Mutex<VecDeque<usize>>,
}

impl JoinLog {
    fn add(&self, object: &Arc<Object>) {
        let mut recent = self.recent.lock();
        recent.truncate(LOG_LENGTH - 1);
        recent.push_front(address(object));
        self.count.fetch_add(1, Ordering::SeqCst);
    }

    /// How many joins there have been.
    #[inline]
    pub(crate) fn count(&self) -> u64 {
        self.count.load(Ordering::SeqCst)
    }

    /// The addresses of those that joined after the first `seen`, which is moved on to the end.
    /// `None` if they are too many to remember.
    pub(crate) fn since(&self, seen: &mut u64) -> Option<Vec<usize>> {
        let recent = self.recent.lock();
        let unseen = (self.count() - *seen) as usize;
        *seen = self.count();
        if unseen > recent.len() { None } else { Some(recent.range(..unseen).copied().collect()) }
    }
}
