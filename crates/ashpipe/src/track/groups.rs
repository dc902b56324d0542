//! Reading many resources at the cost of one.
//!
//! A *group* is a large array of descriptors that shaders only read. Using it notes just that it was
//! used. Members that the recording also uses by themselves are *linked* to it, and pay for their
//! own order: before one changes, it catches up on the group's reads, and afterwards it is *stale*,
//! so that the group's next use reads it by itself.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};
use foldhash::HashMap;
use smallvec::SmallVec;

use super::barrier::Epoch;
use super::resource::Resource;
use super::{Barrier, Cells, Need};

#[derive(Default)]
pub(super) struct Group {
    /// Whether draws may use it while one of its members is their target, and so never read that.
    pub(super) spares_targets: bool,
    /// All that have read it so far.
    pub(super) stages: Stages,
    uses: u64,
    used_in: Epoch,
    pub(super) stale: Vec<usize>,
    /// The links that have ever been stale.
    disturbed: Vec<usize>,
}

/// The cells of one resource that a group holds.
pub(super) struct Link {
    group: usize,
    pub(super) resource: usize,
    pub(super) cells: SmallVec<[Cells; 1]>,
    pub(super) layout: Layout,
    is_stale: bool,
    was_stale: bool,
    /// The group's count of uses when the resource's states last had them all.
    caught_up: u64,
}

#[derive(Default)]
pub(super) struct Groups {
    pub(super) groups: Vec<Group>,
    pub(super) links: Vec<Link>,
    /// From a group and a resource to their link.
    indices: HashMap<(usize, usize), usize>,
}

impl Groups {
    /// Links `resource` to `group`, or gives their link other cells. Returns the link, and whether
    /// it is new.
    pub(super) fn link(
        &mut self,
        group: usize,
        resource: usize,
        cells: &[Cells],
        layout: Layout,
        member: &mut Resource,
    ) -> (usize, bool) {
        if let Some(&index) = self.indices.get(&(group, resource)) {
            if self.links[index].cells[..] != *cells {
                self.disturb(index, member);
                self.links[index].cells = cells.into();
            }
            return (index, false);
        }
        let index = self.links.len();
        self.indices.insert((group, resource), index);
        self.links.push(Link {
            group,
            resource,
            cells: cells.into(),
            layout,
            is_stale: false,
            was_stale: false,
            caught_up: 0,
        });
        (index, true)
    }

    /// Readies a link for its resource, which is `member`, to be changed.
    pub(super) fn disturb(&mut self, index: usize, member: &mut Resource) {
        self.catch_up(index, member);
        self.make_stale(index);
    }

    /// Adds the group's reads to those of a linked resource.
    pub(super) fn catch_up(&mut self, index: usize, member: &mut Resource) {
        let link = &mut self.links[index];
        let group = &self.groups[link.group];
        // A stale link is read by itself, so it has nothing to catch up on.
        if link.is_stale || link.caught_up == group.uses {
            return;
        }
        link.caught_up = group.uses;
        let need = Need::read(group.stages).in_layout(link.layout);
        for cells in &link.cells {
            // Whatever gave the cells another layout would have made the link stale.
            let no_transitions = &mut Barrier::default();
            member.advance(link.resource, cells, need, group.used_in, no_transitions);
        }
    }

    pub(super) fn make_stale(&mut self, index: usize) {
        let link = &mut self.links[index];
        let group = &mut self.groups[link.group];
        if !link.is_stale {
            group.stale.push(index);
        }
        if !link.was_stale {
            group.disturbed.push(index);
        }
        link.is_stale = true;
        link.was_stale = true;
    }

    /// The links that must be read by themselves, if `group` is to be used at `stages`.
    #[inline]
    pub(super) fn links_to_read(&self, group: usize, stages: Stages) -> &[usize] {
        let group = &self.groups[group];
        // New stages have not waited even for the changes that the others have.
        if group.stages.contains(stages) { &group.stale } else { &group.disturbed }
    }

    /// Takes `group` as used in the epoch `now`, with its [`links_to_read`](Self::links_to_read).
    #[inline]
    pub(super) fn note_use(&mut self, group: usize, stages: Stages, now: Epoch) {
        let group = &mut self.groups[group];
        group.stages |= stages;
        group.uses += 1;
        group.used_in = now;
        for index in group.stale.drain(..) {
            self.links[index].is_stale = false;
            self.links[index].caught_up = group.uses;
        }
    }

    pub(super) fn clear(&mut self) {
        self.groups.clear();
        self.links.clear();
        self.indices.clear();
    }
}
