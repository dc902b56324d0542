//! The resources of a large array of descriptors, which submissions read as one.
//!
//! A member's own history leaves out those reads. Whatever changes a member asks its groups for
//! them, and marks it as *dirty* there. The next submission that uses the group orders just its
//! dirty members.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use ash::vk;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Object, Part};
use crate::track::{Cells, Past, Spans};

/// A buffer with more runs than this in one group counts with the gaps between them, or each use of
/// it would cost as much as the group is large.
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
    /// How many of the group's parts have each cell.
    counts: Spans<u32>,
    /// All the cells that it has had since it joined lie within these.
    hull: Cells,
    parts: usize,
}

impl Membership {
    /// The cells that the group counts as reading.
    pub(crate) fn runs(&self) -> SmallVec<[Cells; 1]> {
        // An image cannot do this, as the gaps may be in use in other layouts.
        if self.layout == vk::ImageLayout::UNDEFINED && self.counts.has_more_than(2 * MOST_RUNS + 1)
        {
            return SmallVec::from_buf([self.hull.clone()]);
        }
        let mut runs = SmallVec::<[Cells; 1]>::new();
        self.counts.visit(self.hull.clone(), |cells, &count| match runs.last_mut() {
            _ if count == 0 => {}
            Some(last) if last.end == cells.start => last.end = cells.end,
            _ => runs.push(cells),
        });
        runs
    }

    pub(super) fn holds_any(&self, cells: &Cells) -> bool {
        let mut holds = false;
        self.counts.visit(cells.clone(), |_, &count| holds |= count > 0);
        holds
    }
}

/// A descriptor's part is in a group until this is dropped.
pub(crate) struct Member {
    group: Arc<Group>,
    pub(crate) part: Part,
}

impl Member {
    pub(super) fn join(group: &Arc<Group>, part: Part) -> Self {
        let Part { ref object, ref cells, layout, .. } = part;
        let mut uses = object.uses.lock();
        let membership = uses.memberships.entry(address(group)).or_insert_with(|| Membership {
            group: group.clone(),
            layout,
            counts: Spans::new(object.handle.cell_count(), 0),
            hull: cells.clone(),
            parts: 0,
        });
        membership.parts += 1;
        membership.counts.update(cells.clone(), |_, count| *count += 1);
        membership.hull =
            membership.hull.start.min(cells.start)..membership.hull.end.max(cells.end);
        drop(uses);

        group.disturb(object);
        object.was_member.store(true, Ordering::SeqCst);
        object.gpu.joins.add(Join { object: address(object), group: address(group) });
        Self { group: group.clone(), part }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // Whatever holds a member outlives the submissions that may read it through the group.
        let mut uses = self.part.object.uses.lock();
        let key = address(&self.group);
        let Some(membership) = uses.memberships.get_mut(&key) else { return };
        membership.parts -= 1;
        membership.counts.update(self.part.cells.clone(), |_, count| *count -= 1);
        if membership.parts == 0 {
            uses.memberships.remove(&key);
            self.group.state.lock().dirty.remove(&address(&self.part.object));
        }
    }
}

/// The addresses of an object, and of a group that it has joined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Join {
    pub(crate) object: usize,
    pub(crate) group: usize,
}

/// What has lately joined any group. An open recording may be tracking it already.
#[derive(Default)]
pub(crate) struct JoinLog {
    count: AtomicU64,
    /// The latest comes first.
    recent: Mutex<VecDeque<Join>>,
}

impl JoinLog {
    fn add(&self, join: Join) {
        let mut recent = self.recent.lock();
        recent.truncate(LOG_LENGTH - 1);
        recent.push_front(join);
        self.count.fetch_add(1, Ordering::SeqCst);
    }

    /// How many joins there have been.
    #[inline]
    pub(crate) fn count(&self) -> u64 {
        self.count.load(Ordering::SeqCst)
    }

    /// The joins after the first `seen`, which is moved on to the end.
    /// `None` if they are too many to remember.
    pub(crate) fn since(&self, seen: &mut u64) -> Option<HashSet<Join>> {
        let recent = self.recent.lock();
        let unseen = (self.count() - *seen) as usize;
        *seen = self.count();
        if unseen > recent.len() { None } else { Some(recent.range(..unseen).copied().collect()) }
    }
}
