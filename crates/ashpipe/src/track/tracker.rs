//! Ordering the commands of one recording.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::barrier::{BarrierLog, Epoch};
use super::groups::{Group, Groups};
use super::resource::Resource;
use super::state::Wait;
use super::targets::{Target, for_each_allowed};
use super::{Barrier, Cells, Effect, Need, Step};

/// What is read at these stages is not the shaders' doing, and so is never unordered.
const FETCHES: Stages =
    Stages::from_raw(Stages::VERTEX_INPUT.as_raw() | Stages::DRAW_INDIRECT.as_raw());

/// Some cells of one resource.
#[derive(Clone)]
struct Part {
    resource: usize,
    cells: Cells,
}

/// One thing that a command needs.
struct Use {
    resource: usize,
    cells: Cells,
    need: Need,
}

struct GroupUse {
    group: usize,
    stages: Stages,
}

/// What a command has declared.
#[derive(Default)]
struct Declared {
    uses: Vec<Use>,
    groups: Vec<GroupUse>,
    unordered: Vec<Part>,
}

impl Declared {
    #[inline]
    fn clear(&mut self) {
        self.uses.clear();
        self.groups.clear();
        self.unordered.clear();
    }
}

/// Why a command cannot go into the open pass.
#[derive(Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// It depends on a draw of the pass, and no barrier can go in between.
    EarlierDraw,
    /// It uses this resource where that is one of the pass's targets, in a way that they do not allow.
    Target(usize),
}

/// A command first declares its needs. They are then [settled](Self::settle) into a barrier, or
/// [abandoned](Self::abandon) if the command is refused.
#[derive(Default)]
pub(crate) struct Tracker {
    resources: Vec<Resource>,
    groups: Groups,
    declared: Declared,
    log: BarrierLog,
    now: Epoch,
    is_in_pass: bool,
    /// Those of the open pass.
    targets: Vec<Target>,
    version: u64,
}

impl Tracker {
    /// Adds a resource of `size` cells, and returns its index.
    #[inline]
    pub(crate) fn add_resource(&mut self, size: u64) -> usize {
        self.resources.push(Resource::new(size));
        self.resources.len() - 1
    }

    /// Adds a group, and returns its index. If it `spares_targets`, draws may use it while one of
    /// its members is their target, and are trusted not to read that.
    pub(crate) fn add_group(&mut self, spares_targets: bool) -> usize {
        let mut group = Group::default();
        group.spares_targets = spares_targets;
        self.groups.groups.push(group);
        self.groups.groups.len() - 1
    }

    /// Says that `group` holds these cells of `resource`, to be read in `layout`. That must be
    /// known before both the group and the resource have been used.
    pub(crate) fn link(&mut self, group: usize, resource: usize, cells: &[Cells], layout: Layout) {
        let linked = &mut self.resources[resource];
        let (link, is_new) = self.groups.link(group, resource, cells, layout, linked);
        if is_new {
            linked.add_link(link);
        }
        if is_new && linked.is_used() {
            self.groups.make_stale(link);
        }
    }

    /// Declares something that the next command needs.
    #[inline(always)]
    pub(crate) fn need(&mut self, resource: usize, cells: Cells, need: Need) {
        if !cells.is_empty() {
            self.declared.uses.push(Use { resource, cells, need });
        }
    }

    /// Declares that the next command may read any member of `group`.
    #[inline]
    pub(crate) fn need_group(&mut self, group: usize, stages: Stages) {
        self.declared.groups.push(GroupUse { group, stages });
    }

    /// Makes those needs of the next command unordered that lie within these cells.
    pub(crate) fn allow_any_order(&mut self, resource: usize, cells: Cells) {
        self.declared.unordered.push(Part { resource, cells });
    }

    /// Forgets what has been declared.
    #[inline]
    pub(crate) fn abandon(&mut self) {
        let Declared { uses, groups, unordered } = &self.declared;
        if !(uses.is_empty() && groups.is_empty() && unordered.is_empty()) {
            self.declared.clear();
            self.version += 1;
        }
    }

    /// Goes up with every barrier, pass, change and abandoned command. Until it does, reads that
    /// have been settled need not be declared again by a command that [is quiet](Self::is_quiet).
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    /// Whether it is plain that the next command changes nothing and needs no barrier.
    #[inline]
    pub(crate) fn is_quiet(&self) -> bool {
        for Use { resource, need, .. } in &self.declared.uses {
            if !self.resources[*resource].is_plainly_read(*need) {
                return false;
            }
        }
        for &GroupUse { group, stages } in &self.declared.groups {
            if !self.groups.links_to_read(group, stages).is_empty() {
                return false;
            }
        }
        self.declared.unordered.is_empty()
    }

    /// Takes the next command as recorded, and adds what must come before it to `barrier`. In a pass,
    /// that goes before the pass. After an obstacle, its needs are still declared.
    #[inline(always)]
    pub(crate) fn settle(&mut self, barrier: &mut Barrier) -> Result<(), Obstacle> {
        if !self.is_quiet() {
            return self.settle_in_full(barrier);
        }
        for Use { resource, cells, need } in &self.declared.uses {
            self.resources[*resource].note_read(cells, *need, self.now);
        }
        for &GroupUse { group, stages } in &self.declared.groups {
            self.groups.note_use(group, stages, self.now);
        }
        self.declared.clear();
        Ok(())
    }

    #[inline]
    fn settle_in_full(&mut self, barrier: &mut Barrier) -> Result<(), Obstacle> {
        let own_count = self.declared.uses.len();
        let wait = self.inspect().inspect_err(|_| self.uninspect(own_count))?;

        let has_global = !wait.src_stages.is_empty();
        if (has_global || wait.has_transition) && !self.is_in_pass {
            self.start_epoch();
        }
        if has_global {
            barrier.add_global(wait.src_stages, wait.dst_stages);
            self.log.add(wait.src_stages, wait.dst_stages, self.now);
        }
        for Use { resource: index, cells, need } in &self.declared.uses {
            let resource = &mut self.resources[*index];
            resource.stages = Stages::NONE;
            if resource.advance(*index, cells, *need, self.now, barrier) {
                self.version += 1;
            }
        }
        if !self.declared.groups.is_empty() {
            self.note_group_uses(own_count);
        }
        self.declared.clear();
        Ok(())
    }

    /// Like [`settle`](Self::settle), but only looks for an obstacle.
    pub(crate) fn check(&mut self) -> Result<(), Obstacle> {
        let own_count = self.declared.uses.len();
        let outcome = self.inspect();
        self.uninspect(own_count);
        outcome.map(drop)
    }

    /// Takes the declared needs back to the command's own, of which there are `own_count`.
    #[cold]
    fn uninspect(&mut self, own_count: usize) {
        for Use { resource, .. } in &self.declared.uses {
            self.resources[*resource].stages = Stages::NONE;
        }
        self.declared.uses.truncate(own_count);
    }

    fn start_epoch(&mut self) {
        self.now += 1;
        self.version += 1;
    }

    fn mark_unordered(&mut self) {
        for Use { resource, cells, need } in &mut self.declared.uses {
            for part in &self.declared.unordered {
                let is_within = part.cells.start <= cells.start && cells.end <= part.cells.end;
                if part.resource == *resource && is_within && !need.stages.intersects(FETCHES) {
                    need.effect = Effect::Unordered;
                }
            }
        }
        // Where the command also has an ordered need of the same cells, that must have the last word.
        self.declared.uses.sort_by_key(|used| used.need.effect != Effect::Unordered);
    }

    /// Completes the declared needs, and finds what they must wait for.
    #[inline]
    fn inspect(&mut self) -> Result<Wait, Obstacle> {
        if !self.declared.unordered.is_empty() {
            self.mark_unordered();
        }
        if !self.groups.links.is_empty() {
            self.disturb_links(self.declared.uses.len());
            self.declare_stale_links();
        }
        for Use { resource, need, .. } in &self.declared.uses {
            self.resources[*resource].stages |= need.stages;
        }
        let mut wait = Wait::default();
        for Use { resource: index, cells, need } in &mut self.declared.uses {
            let resource = &mut self.resources[*index];
            let forbids = |target: &Target| target.overlaps(*index, cells) && !target.allows(*need);
            if resource.is_target && self.targets.iter().any(forbids) {
                return Err(Obstacle::Target(*index));
            }
            need.stages = resource.stages;
            resource.inspect(cells, *need, &self.log, self.now, &mut wait);
        }
        if self.is_in_pass && wait.is_recent {
            return Err(Obstacle::EarlierDraw);
        }
        Ok(wait)
    }

    /// Tells the groups which of their members the first `count` declared needs change.
    fn disturb_links(&mut self, count: usize) {
        for Use { resource, need, .. } in &self.declared.uses[..count] {
            let resource = &mut self.resources[*resource];
            // Buffers have no layouts, so most needs can be passed over at once.
            if !need.writes() && need.layout == Layout::UNDEFINED {
                continue;
            }
            // Every group holds an image in the same layout.
            let Some(&first) = resource.links().first() else { continue };
            if need.writes() || need.layout != self.groups.links[first].layout {
                for index in 0..resource.links().len() {
                    self.groups.disturb(resource.links()[index], resource);
                }
            }
        }
    }

    fn declare_stale_links(&mut self) {
        for &GroupUse { group: index, stages } in &self.declared.groups {
            let group = &self.groups.groups[index];
            for &link in self.groups.links_to_read(index, stages) {
                let link = &self.groups.links[link];
                let resource = link.resource;
                // The link will not be read again until it is disturbed, whichever stages use it.
                let need = Need::read(group.stages | stages).in_layout(link.layout);
                let mut spared = &[][..];
                if group.spares_targets && self.resources[resource].is_target {
                    spared = &self.targets;
                }
                for cells in &link.cells {
                    for_each_allowed(spared, resource, cells.clone(), need, |cells| {
                        self.declared.uses.push(Use { resource, cells, need });
                    });
                }
            }
        }
    }

    /// The first `own_count` of the declared needs are the command's own, and the rest its links'.
    fn note_group_uses(&mut self, own_count: usize) {
        for &GroupUse { group, stages } in &self.declared.groups {
            self.groups.note_use(group, stages, self.now);
        }
        if self.groups.links.is_empty() {
            return;
        }
        // What this very command or its pass changes stays stale.
        self.disturb_links(own_count);
        for target in &self.targets {
            let resource = &mut self.resources[target.resource];
            for index in 0..resource.links().len() {
                self.groups.disturb(resource.links()[index], resource);
            }
        }
    }

    /// Opens a pass, and settles what `targets` declares, ahead of what the next draw has declared
    /// already. Until the pass is closed, nothing else may use those cells, except to read those
    /// that it only reads.
    ///
    /// Fails, with the index of a resource, if two targets overlap.
    pub(crate) fn open_pass(
        &mut self,
        barrier: &mut Barrier,
        targets: impl IntoIterator<Item = (usize, Cells, Need)>,
    ) -> Result<(), usize> {
        let mut parts = std::mem::take(&mut self.targets);
        let mut declared = Declared::default();
        for (resource, cells, need) in targets {
            if parts.iter().any(|earlier| earlier.overlaps(resource, &cells)) {
                return Err(resource);
            }
            parts.push(Target { resource, cells: cells.clone(), need });
            declared.uses.push(Use { resource, cells, need });
        }
        let of_draw = std::mem::replace(&mut self.declared, declared);
        self.settle(barrier).expect("outside a pass there are no obstacles");
        self.declared = of_draw;

        self.start_epoch();
        self.is_in_pass = true;
        parts.sort_by_key(|part| part.cells.start);
        for part in &parts {
            let resource = &mut self.resources[part.resource];
            resource.is_target = true;
            // The targets are used throughout the pass, and so after the barriers of its draws.
            if part.need.writes() {
                resource.states().postpone_write(part.cells.clone(), self.now);
            } else {
                resource.advance(part.resource, &part.cells, part.need, self.now, barrier);
            }
        }
        self.targets = parts;
        Ok(())
    }

    pub(crate) fn close_pass(&mut self) {
        self.is_in_pass = false;
        self.version += 1;
        for part in self.targets.drain(..) {
            self.resources[part.resource].is_target = false;
        }
    }

    /// Ends the recording, and sums up what it does in `steps`, by ascending resource.
    pub(crate) fn finish(&mut self, steps: &mut Vec<Step>) {
        for (index, resource) in self.resources.iter_mut().enumerate() {
            // Members that are only read need no step: their group's own past has that.
            if resource.is_used() {
                for link in 0..resource.links().len() {
                    self.groups.catch_up(resource.links()[link], resource);
                }
                resource.summarize(index, steps);
            }
        }
    }

    /// The stages at which the recording reads `group`.
    pub(crate) fn group_stages(&self, group: usize) -> Stages {
        self.groups.groups[group].stages
    }

    /// Makes it as good as new. The memory is kept.
    pub(crate) fn clear(&mut self) {
        self.close_pass();
        self.abandon();
        self.resources.clear();
        self.groups.clear();
        self.log.clear();
        self.now = 0;
    }
}
