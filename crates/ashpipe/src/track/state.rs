//! What one recording has done to the cells of one resource.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::barrier::{BarrierLog, Epoch};
use super::{Barrier, Cells, Effect, Need, Past, Spans, Step, Transition};

/// A read that crosses more runs than this joins them, so that the next one costs less.
pub(super) const CROWDED: usize = 32;

/// The last thing that changed some cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Change {
    #[default]
    None,
    /// A layout transition may rewrite an image's memory, so it counts as a write.
    Transition,
    Write,
    Unordered,
}

/// What has been done to a run of cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct State {
    /// Where they were last changed.
    writers: Stages,
    /// The stages that have waited for that.
    seen_by: Stages,
    /// Where they have been read since.
    readers: Stages,
    changed_in: Epoch,
    read_in: Epoch,
    layout: Layout,
    change: Change,
}

impl State {
    #[inline]
    fn is_untouched(&self) -> bool {
        self.change == Change::None && self.readers.is_empty()
    }

    /// Whether `need` is one more in a row of unordered writes.
    #[inline]
    fn is_joined_by(&self, need: Need) -> bool {
        need.effect == Effect::Unordered
            && self.change == Change::Unordered
            && self.readers.is_empty()
    }

    #[inline]
    fn write(&mut self, need: Need, now: Epoch) {
        // What needed no barrier in between is all to be waited for together.
        let is_along = self.is_joined_by(need)
            || (self.changed_in == now && self.change != Change::Transition);
        let earlier = if is_along { self.writers } else { Stages::NONE };
        *self = Self {
            writers: earlier | need.stages,
            changed_in: now,
            layout: need.layout,
            change: if need.effect == Effect::Unordered {
                Change::Unordered
            } else {
                Change::Write
            },
            ..Self::default()
        };
    }

    #[inline]
    fn read(&mut self, need: Need, now: Epoch) {
        // A write of this epoch is the same command's, and nothing has waited for it.
        if self.change == Change::Transition
            || (self.change != Change::None && self.changed_in < now)
        {
            self.seen_by |= need.stages;
        }
        self.readers |= need.stages;
        self.read_in = self.read_in.max(now);
        self.layout = need.layout;
    }

    #[cold]
    fn transition(&mut self, resource: usize, cells: Cells, need: Need, now: Epoch) -> Transition {
        let change = Change::Transition;
        let new = Self { writers: need.stages, changed_in: now, change, ..Self::default() };
        let old = std::mem::replace(self, new);
        Transition {
            resource,
            cells,
            src_stages: old.writers | old.readers,
            dst_stages: need.stages,
            old_layout: old.layout,
            new_layout: need.layout,
        }
    }

    /// Makes it stand for `other` too, whose layout is the same. That can only add barriers.
    fn absorb(&mut self, other: &Self) {
        if other.change != Change::None {
            let is_first = self.change == Change::None;
            self.seen_by = if is_first { other.seen_by } else { self.seen_by & other.seen_by };
            self.writers |= other.writers;
            self.changed_in = self.changed_in.max(other.changed_in);
            if self.change != Change::Write {
                let is_transition = other.change == Change::Transition;
                self.change = if is_transition { Change::Transition } else { Change::Write };
            }
        }
        self.readers |= other.readers;
        self.read_in = self.read_in.max(other.read_in);
        self.layout = other.layout;
    }
}

/// What a command must wait for.
#[derive(Default)]
pub(super) struct Wait {
    pub(super) src_stages: Stages,
    pub(super) dst_stages: Stages,
    pub(super) has_transition: bool,
    /// Whether some of it is in the present epoch. In a pass, that is an earlier draw.
    pub(super) is_recent: bool,
}

pub(super) struct States {
    states: Spans<State>,
    /// What each cell needs when the recording starts. A recording cannot know what comes before
    /// it, so a first use gets its barrier on submission.
    first: Spans<Option<Need>>,
}

impl States {
    #[inline]
    pub(super) fn new(size: u64) -> Self {
        Self { states: Spans::new(size, State::default()), first: Spans::new(size, None) }
    }

    /// Adds what `need` must wait for to `wait`.
    #[inline]
    pub(super) fn inspect(
        &self,
        cells: Cells,
        need: Need,
        log: &BarrierLog,
        now: Epoch,
        wait: &mut Wait,
    ) {
        self.states.visit(cells, |_, state| {
            // The stages of a row of unordered writes have waited for what came before the row.
            let joins_row = state.is_joined_by(need) && state.writers.contains(need.stages);
            if state.is_untouched() || (joins_row && state.layout == need.layout) {
                return;
            }
            let is_transition = state.layout != need.layout;
            let mut src_stages = Stages::NONE;
            if state.change != Change::None
                && (is_transition
                    || !(state.seen_by.contains(need.stages)
                        || log.covers(state.writers, need.stages, state.changed_in)))
            {
                src_stages |= state.writers;
                // The transitions of a pass's draws come before the pass.
                wait.is_recent |= state.changed_in == now && state.change != Change::Transition;
            }
            if !state.readers.is_empty()
                && (is_transition
                    || (need.writes() && !log.covers(state.readers, need.stages, state.read_in)))
            {
                src_stages |= state.readers;
                wait.is_recent |= state.read_in == now;
            }

            if is_transition {
                wait.has_transition = true;
            } else if !src_stages.is_empty() {
                wait.src_stages |= src_stages;
                wait.dst_stages |= need.stages;
            }
        });
    }

    /// Takes `need` as recorded in the epoch `now`, and adds its transitions to `barrier`. Returns
    /// whether it changes any cell.
    #[inline]
    pub(super) fn advance(
        &mut self,
        resource: usize,
        cells: Cells,
        need: Need,
        now: Epoch,
        barrier: &mut Barrier,
    ) -> bool {
        let mut changes = need.writes();
        let mut runs = 0;
        self.states.update(cells.clone(), |cells, state| {
            runs += 1;
            let is_transition = state.layout != need.layout && !state.is_untouched();
            // Until the recording has changed a cell, every use is of what came before it.
            if state.change == Change::None {
                note_first(&mut self.first, cells.clone(), state, need, is_transition);
            }
            if is_transition {
                changes = true;
                barrier.add_transition(state.transition(resource, cells, need, now));
            }
            if need.writes() { state.write(need, now) } else { state.read(need, now) }
        });
        if runs > CROWDED && !need.writes() {
            self.join(cells);
        }
        changes
    }

    /// Moves the write that has just been recorded for `cells` on to the epoch `now`.
    pub(super) fn postpone_write(&mut self, cells: Cells, now: Epoch) {
        self.states.update(cells, |_, state| state.changed_in = now);
    }

    /// Makes one run of `cells`, which have all just been read.
    #[cold]
    fn join(&mut self, cells: Cells) {
        let mut joined = State::default();
        self.states.visit(cells.clone(), |_, state| joined.absorb(state));
        // Cells now seem to have been used at stages that never used them, and later barriers will
        // start from those. So those stages too must wait for what came before the recording.
        self.first.update(cells.clone(), |_, first| {
            let Some(first) = first else { return };
            first.stages |= joined.writers | joined.seen_by | joined.readers;
            if joined.change != Change::None {
                first.effect = Effect::Write;
            }
        });
        self.states.update(cells, |_, state| *state = joined);
    }

    /// Adds a step for each run of cells that has been used.
    pub(super) fn summarize(&self, resource: usize, steps: &mut Vec<Step>) {
        self.first.visit(self.first.all(), |cells, first| {
            let Some(first) = *first else { return };
            self.states.visit(cells, |cells, state| {
                let mut last = None;
                if state.change != Change::None {
                    let State { layout, writers, seen_by, readers, .. } = *state;
                    last = Some(Past { layout, writers, seen_by, readers, ..Past::default() });
                }
                // Runs that differ only in their epochs are one step.
                if let Some(step) = steps.last_mut()
                    && step.resource == resource
                    && step.cells.end == cells.start
                    && step.first == first
                    && step.last == last
                {
                    step.cells.end = cells.end;
                } else {
                    steps.push(Step { resource, cells, first, last });
                }
            });
        });
    }
}

/// Notes what `need` adds to the `first` needs of cells that are in `state`, and as yet unchanged.
#[inline(never)]
fn note_first(
    first: &mut Spans<Option<Need>>,
    cells: Cells,
    state: &State,
    need: Need,
    is_transition: bool,
) {
    let new = if state.is_untouched() {
        Need::new(need.stages, need.writes()).in_layout(need.layout)
    } else if need.writes() || is_transition {
        // The change waits for the recording's own readers, so it is enough that those have waited.
        Need::write(state.readers).in_layout(state.layout)
    } else if !state.readers.contains(need.stages) {
        Need::read(state.readers | need.stages).in_layout(need.layout)
    } else {
        return;
    };
    first.update(cells, |_, first| *first = Some(new));
}
