//! One resource in one recording. Most are only ever read, and for those a list of reads is enough.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::barrier::{BarrierLog, Epoch};
use super::state::{CROWDED, States, Wait};
use super::{Barrier, Cells, Need, Spans, Step};

#[derive(Clone, Default)]
struct Read {
    cells: Cells,
    stages: Stages,
    epoch: Epoch,
}

/// What a resource has beyond a single read.
#[derive(Default)]
struct More {
    earlier_reads: Vec<Read>,
    /// Once it has been written, or used in a second layout, this has all its uses.
    states: Option<States>,
    links: Vec<usize>,
}

/// It is small, as a frame goes through thousands.
pub(super) struct Resource {
    size: u64,
    /// With no stages if there has been none.
    last_read: Read,
    /// That of the reads.
    layout: Layout,
    /// Whether it has states.
    is_varied: bool,
    pub(super) is_target: bool,
    /// Where the command that is being settled uses it. All its needs are given all these stages,
    /// as a transition is made only once, and must serve them all.
    pub(super) stages: Stages,
    more: Option<Box<More>>,
}

impl Resource {
    #[inline]
    pub(super) fn new(size: u64) -> Self {
        Self {
            size,
            last_read: Read::default(),
            layout: Layout::UNDEFINED,
            is_varied: false,
            is_target: false,
            stages: Stages::NONE,
            more: None,
        }
    }

    #[inline]
    pub(super) fn is_used(&self) -> bool {
        self.is_varied || !self.last_read.stages.is_empty()
    }

    /// Its links to groups.
    #[inline]
    pub(super) fn links(&self) -> &[usize] {
        self.more.as_ref().map_or(&[], |more| &more.links)
    }

    pub(super) fn add_link(&mut self, link: usize) {
        self.more.get_or_insert_default().links.push(link);
    }

    /// Whether `need` is a read, and so has been every other use, all in one layout.
    #[inline]
    pub(super) fn is_only_read_as(&self, need: Need) -> bool {
        let is_same_layout = self.layout == need.layout || self.last_read.stages.is_empty();
        !need.writes() && !self.is_varied && is_same_layout
    }

    /// Like [`is_only_read_as`](Self::is_only_read_as), and no group can want another layout.
    #[inline]
    pub(super) fn is_plainly_read(&self, need: Need) -> bool {
        let is_buffer = need.layout == Layout::UNDEFINED;
        self.is_only_read_as(need) && (is_buffer || self.links().is_empty())
    }

    /// Takes a need as recorded, for which [`is_only_read_as`](Self::is_only_read_as) holds.
    #[inline(always)]
    pub(super) fn note_read(&mut self, cells: &Cells, need: Need, now: Epoch) {
        let last = &mut self.last_read;
        let is_repeat = last.cells == *cells && last.stages == need.stages;
        if is_repeat {
            last.epoch = last.epoch.max(now);
            return;
        }
        if !last.stages.is_empty() {
            let earlier = &mut self.more.get_or_insert_default().earlier_reads;
            // A long walk through a buffer is one read. That can cost a later write a spare barrier.
            let goes_on = last.cells.end == cells.start && last.stages == need.stages;
            if goes_on && (last.epoch == now || earlier.len() >= CROWDED) {
                last.cells.end = cells.end;
                last.epoch = last.epoch.max(now);
                return;
            }
            earlier.push(last.clone());
        }
        last.cells = cells.clone();
        last.stages = need.stages;
        last.epoch = now;
        self.layout = need.layout;
    }

    /// Its states, which are worked out from the reads if there are none yet.
    #[inline(always)]
    pub(super) fn states(&mut self) -> &mut States {
        self.is_varied = true;
        let More { earlier_reads, states, .. } = &mut **self.more.get_or_insert_default();
        states.get_or_insert_with(|| replay(self.size, self.layout, earlier_reads, &self.last_read))
    }

    /// Adds what `need` must wait for to `wait`.
    #[inline(always)]
    pub(super) fn inspect(
        &mut self,
        cells: &Cells,
        need: Need,
        log: &BarrierLog,
        now: Epoch,
        wait: &mut Wait,
    ) {
        if !self.is_only_read_as(need) {
            self.states().inspect(cells.clone(), need, log, now, wait);
        }
    }

    /// Takes `need` as recorded in the epoch `now`, and adds its transitions, as those of resource
    /// number `index`, to `barrier`. Returns whether it changes any cell.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        index: usize,
        cells: &Cells,
        need: Need,
        now: Epoch,
        barrier: &mut Barrier,
    ) -> bool {
        if self.is_only_read_as(need) {
            self.note_read(cells, need, now);
            return false;
        }
        self.states().advance(index, cells.clone(), need, now, barrier)
    }

    /// Adds a step for each run of cells that has been used.
    #[inline]
    pub(super) fn summarize(&self, index: usize, steps: &mut Vec<Step>) {
        let mut add = |cells, stages| {
            let first = Need::read(stages).in_layout(self.layout);
            steps.push(Step { resource: index, cells, first, last: None });
        };
        match self.more.as_deref() {
            Some(More { states: Some(states), .. }) => states.summarize(index, steps),
            Some(More { earlier_reads, .. }) if !earlier_reads.is_empty() => {
                let readers = readers(self.size, earlier_reads.iter().chain([&self.last_read]));
                readers.visit(readers.all(), |cells, &stages| {
                    if !stages.is_empty() {
                        add(cells, stages);
                    }
                });
            }
            _ => add(self.last_read.cells.clone(), self.last_read.stages),
        }
    }
}

#[cold]
fn replay(size: u64, layout: Layout, earlier: &mut Vec<Read>, last: &Read) -> States {
    let mut states = States::new(size);
    for Read { cells, stages, epoch } in std::mem::take(earlier).into_iter().chain([last.clone()]) {
        if !stages.is_empty() {
            // In one layout there are no transitions, and so the resource's number does not matter.
            states.advance(
                0,
                cells,
                Need::read(stages).in_layout(layout),
                epoch,
                &mut Barrier::default(),
            );
        }
    }
    states
}

/// The stages that read each cell.
fn readers<'r>(size: u64, reads: impl Iterator<Item = &'r Read>) -> Spans<Stages> {
    // Sorted, the reads at one stage join into runs that do not overlap, so no cell is visited often.
    let mut reads: Vec<_> = reads.collect();
    reads.sort_by_key(|read| (read.stages, read.cells.start));
    let mut readers = Spans::new(size, Stages::NONE);
    let mut run = reads[0].clone();
    for read in reads {
        if read.stages != run.stages || read.cells.start > run.cells.end {
            readers.update(run.cells, |_, stages| *stages |= run.stages);
            run = read.clone();
        }
        run.cells.end = run.cells.end.max(read.cells.end);
    }
    readers.update(run.cells, |_, stages| *stages |= run.stages);
    readers
}
