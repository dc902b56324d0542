//! What has been submitted for the cells of one resource.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::{Barrier, Cells, Need, Spans, Transition};

/// What a whole recording does to a run of cells.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) resource: usize,
    pub(crate) cells: Cells,
    /// What must hold when it starts. This writes if the recording changes the cells at all.
    pub(crate) first: Need,
    /// How it leaves them, if it changes them.
    pub(crate) last: Option<Past>,
}

/// What submissions have done to a run of cells. They are numbered from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Past {
    pub(crate) layout: Layout,
    /// Where the cells were last written, or changed their layout.
    pub(crate) writers: Stages,
    /// The stages that have waited for that.
    pub(crate) seen_by: Stages,
    /// Where they have been read since.
    pub(crate) readers: Stages,
    pub(crate) last_write: u64,
    pub(crate) last_use: u64,
}

impl Past {
    /// Work that is done needs no barrier, so only the layout that it left matters.
    #[inline]
    pub(crate) fn forget(&mut self, completed: u64) {
        if self.last_use <= completed {
            *self = Self { layout: self.layout, ..Self::default() };
        } else if self.last_write <= completed {
            self.writers = Stages::NONE;
            self.seen_by = Stages::NONE;
            self.last_write = 0;
        }
    }

    /// Takes it as read at `stages` by submission `serial`, and returns what they must wait for.
    #[inline]
    pub(crate) fn read(&mut self, stages: Stages, serial: u64) -> Stages {
        let src_stages = if self.seen_by.contains(stages) { Stages::NONE } else { self.writers };
        if !self.writers.is_empty() {
            self.seen_by |= stages;
        }
        self.readers |= stages;
        self.last_use = serial;
        src_stages
    }
}

pub(crate) struct History {
    pasts: Spans<Past>,
    /// Once the runs take more blocks than this, all that is done is forgotten, which joins them.
    sweep_at: usize,
}

impl History {
    pub(crate) fn new(size: u64) -> Self {
        Self { pasts: Spans::new(size, Past::default()), sweep_at: 1 }
    }

    /// The last submission that the host must wait for, to read `cells` or to write them.
    pub(crate) fn blocker(&self, cells: Cells, writes: bool) -> u64 {
        let mut serial = 0;
        self.pasts.visit(cells, |_, past| {
            // The host may read while the GPU does, but may write only once the GPU is done.
            serial = serial.max(if writes { past.last_use } else { past.last_write });
        });
        serial
    }

    /// Appends `step`, as part of submission `serial`, and adds what must come before that to
    /// `barrier`. `replaced` is shown each past as it was.
    #[inline]
    pub(crate) fn apply(
        &mut self,
        step: &Step,
        serial: u64,
        completed: u64,
        barrier: &mut Barrier,
        mut replaced: impl FnMut(Cells, Past),
    ) {
        let Step { resource, first, last, .. } = *step;
        self.pasts.update(step.cells.clone(), |cells, past| {
            replaced(cells.clone(), *past);
            past.forget(completed);
            if past.layout != first.layout {
                barrier.add_transition(Transition {
                    resource,
                    cells,
                    src_stages: past.writers | past.readers,
                    dst_stages: first.stages,
                    old_layout: past.layout,
                    new_layout: first.layout,
                });
                let Need { stages, layout, .. } = first;
                *past = Past { layout, writers: stages, last_write: serial, ..Past::default() };
                past.read(stages, serial);
            } else if first.writes() {
                barrier.add_global(past.writers | past.readers, first.stages);
            } else {
                barrier.add_global(past.read(first.stages, serial), first.stages);
            }
            if let Some(last) = last {
                *past = Past { last_write: serial, last_use: serial, ..last };
            }
        });
        if self.pasts.block_count() > self.sweep_at {
            self.sweep(completed);
        }
    }

    #[cold]
    fn sweep(&mut self, completed: u64) {
        self.pasts.update(self.pasts.all(), |_, past| past.forget(completed));
        self.sweep_at = (2 * self.pasts.block_count()).max(1);
    }

    /// Adds reads of `cells` that went through a group, whose own past is `group`.
    pub(crate) fn add_readers(
        &mut self,
        cells: Cells,
        group: &Past,
        mut replaced: impl FnMut(Cells, Past),
    ) {
        self.pasts.update(cells, |cells, past| {
            replaced(cells, *past);
            past.readers |= group.readers;
            past.last_use = past.last_use.max(group.last_use);
        });
    }

    /// Gives every cell this past. `replaced` is shown each as it was.
    pub(crate) fn replace_all(&mut self, past: Past, mut replaced: impl FnMut(Cells, Past)) {
        self.pasts
            .update(self.pasts.all(), |cells, old| replaced(cells, std::mem::replace(old, past)));
    }

    pub(crate) fn set(&mut self, cells: Cells, past: Past) {
        self.pasts.update(cells, |_, old| *old = past);
    }
}
