//! What one recording does to each resource.
//!
//! Threads can record at once and submit in any order, so a recording cannot know what comes before
//! it. It notes what it first needs of each resource, and that is settled when it is submitted.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use foldhash::HashMap;

use super::hazards::{Barriers, Need, State};
use crate::Result;
use crate::device::Gpu;
use crate::error::ensure;
use crate::resource::Object;
use crate::resource::object::Uses;

/// Mip levels and layers of an image.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub(crate) levels: Range<u32>,
    pub(crate) layers: Range<u32>,
}

/// A buffer, or one mip level of one layer.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// What the command that is being recorded needs.
    next: Option<Need>,
    /// What must hold when the recording starts.
    first: Option<Need>,
    state: State,
    /// The last pass that used it, and the last that wrote it.
    used_in: u32,
    written_in: u32,
    target_of: u32,
}

#[derive(Default)]
pub(crate) struct Tracker {
    /// Each with the index of its first cell.
    objects: Vec<(Arc<Object>, usize)>,
    indices: HashMap<usize, usize>,
    cells: Vec<Cell>,
    /// The objects and cells that have a `next`.
    needed: Vec<(usize, u32)>,
    /// The pass that is open, or 0.
    pass: u32,
    passes: u32,
    /// Goes up whenever anything is written or changes its layout, and whenever a pass opens.
    pub(crate) changes: u64,
    /// The stages that write to buffers which the host can read.
    pub(crate) host_visible_writers: Stages,
    /// The histories as `submit` found them: one for each object, and one for each cell.
    earlier_uses: Vec<Uses>,
    earlier_states: Vec<State>,
}

impl Tracker {
    /// The index of `object`, which is held from now on.
    #[inline]
    pub(crate) fn index(&mut self, gpu: &Arc<Gpu>, object: &Arc<Object>) -> Result<usize> {
        match self.indices.get(&Arc::as_ptr(object).addr()) {
            Some(&index) => Ok(index),
            None => self.add(gpu, object),
        }
    }

    fn add(&mut self, gpu: &Arc<Gpu>, object: &Arc<Object>) -> Result<usize> {
        ensure!(Arc::ptr_eq(&object.gpu, gpu), "{object} belongs to another device");
        self.indices.insert(Arc::as_ptr(object).addr(), self.objects.len());
        self.objects.push((object.clone(), self.cells.len()));
        self.cells.resize(self.cells.len() + object.cell_count(), Cell::default());
        Ok(self.objects.len() - 1)
    }

    /// Adds to what the next command needs of a cell, and returns the layout that it needs.
    #[inline(always)]
    pub(crate) fn need_cell(&mut self, index: usize, number: u32, need: Need) -> Layout {
        let cell = &mut self.cells[self.objects[index].1 + number as usize];
        let next = cell.next.get_or_insert_with(|| {
            self.needed.push((index, number));
            Need::default()
        });
        // Field by field: copying a struct that has only just been put together stalls the CPU.
        if next.stages.is_empty() {
            next.layout = need.layout;
        }
        next.stages |= need.stages;
        next.writes |= need.writes;
        next.layout
    }

    /// Notes something that the next command needs of a buffer.
    #[inline]
    pub(crate) fn need_buffer(
        &mut self,
        gpu: &Arc<Gpu>,
        object: &Arc<Object>,
        need: Need,
    ) -> Result {
        let index = self.index(gpu, object)?;
        self.need_cell(index, 0, need);
        Ok(())
    }

    /// Notes something that the next command needs of an image.
    pub(crate) fn need(
        &mut self,
        gpu: &Arc<Gpu>,
        object: &Arc<Object>,
        region: &Region,
        need: Need,
    ) -> Result {
        let index = self.index(gpu, object)?;
        for level in region.levels.clone() {
            for number in region.layers.clone().map(|layer| object.cell(level, layer)) {
                let target_of = self.cells[self.objects[index].1 + number as usize].target_of;
                ensure!(
                    self.pass == 0 || target_of != self.pass,
                    "{object} is a target of this pass, so a draw cannot also use it"
                );
                let layout = self.need_cell(index, number, need);
                ensure!(
                    layout == need.layout,
                    "one command uses {object} in two layouts, {layout:?} and {:?}",
                    need.layout
                );
            }
        }
        Ok(())
    }

    /// Like [`need`](Self::need), for one of a pass's targets, which may not overlap.
    pub(crate) fn need_target(
        &mut self,
        gpu: &Arc<Gpu>,
        object: &Arc<Object>,
        region: &Region,
        need: Need,
    ) -> Result {
        let expected = self.needed.len() + region.levels.len() * region.layers.len();
        self.need(gpu, object, region, need)?;
        ensure!(self.needed.len() == expected, "{object} is given twice as a target of one pass");
        Ok(())
    }

    /// Forgets the needs of a command that was refused.
    #[inline]
    pub(crate) fn abandon(&mut self) {
        for (index, number) in self.needed.drain(..) {
            self.cells[self.objects[index].1 + number as usize].next = None;
        }
    }

    /// Whether the next command depends on an earlier one of the open pass, where no barrier can go.
    pub(crate) fn conflicts_with_pass(&self) -> bool {
        self.needed.iter().any(|&(index, number)| {
            let cell = &self.cells[self.objects[index].1 + number as usize];
            let changes = cell.next.is_some_and(|next| cell.state.is_changed_by(next));
            cell.written_in == self.pass || (changes && cell.used_in == self.pass)
        })
    }

    /// Whether the next command stays in the open pass and changes nothing. Only then do the reads
    /// that the pass has declared already stand for its own.
    pub(crate) fn only_reads_in_open_pass(&self) -> bool {
        self.pass != 0
            && self.needed.iter().all(|&(index, number)| {
                let cell = &self.cells[self.objects[index].1 + number as usize];
                let changes = cell.next.is_some_and(|next| cell.state.is_changed_by(next));
                !changes && cell.written_in != self.pass
            })
    }

    /// Opens a pass, and settles the needs that `targets` declares, ahead of those that the next
    /// draw has declared already. Until the pass is closed, nothing else may use its targets.
    pub(crate) fn open_pass(
        &mut self,
        barriers: &mut Barriers,
        targets: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let set_aside = |&(index, number): &(usize, u32)| {
            (index, number, self.cells[self.objects[index].1 + number as usize].next)
        };
        let draw: Vec<_> = self.needed.iter().map(set_aside).collect();
        self.abandon();
        self.pass = 0;
        targets(self)?;
        self.passes += 1;
        self.changes += 1;
        for &(index, number) in &self.needed {
            self.cells[self.objects[index].1 + number as usize].target_of = self.passes;
        }
        self.settle(barriers);
        self.pass = self.passes;
        draw.into_iter().try_for_each(|(index, number, next)| {
            let (object, first) = &self.objects[index];
            let cell = &mut self.cells[first + number as usize];
            ensure!(
                cell.target_of != self.pass,
                "{object} is a target of this pass, so a draw cannot also use it"
            );
            cell.next = next;
            self.needed.push((index, number));
            Ok(())
        })
    }

    pub(crate) fn close_pass(&mut self) {
        self.pass = 0;
    }

    /// Takes the next command as recorded, and adds what must come before it to `barriers`.
    #[inline]
    pub(crate) fn settle(&mut self, barriers: &mut Barriers) {
        for (index, number) in self.needed.drain(..) {
            let (object, first_cell) = &self.objects[index];
            let cell = &mut self.cells[first_cell + number as usize];
            let Some(need) = cell.next.take() else { continue };
            let first = cell.first.get_or_insert_with(|| {
                cell.state.layout = need.layout;
                need
            });
            // Until the recording has changed it, every use is of what came before.
            if cell.state.is_changed_by(need) {
                first.writes = true;
                self.changes += 1;
            } else if cell.state.writers.is_empty() {
                first.stages |= need.stages;
            }
            if let Some(dependency) = cell.state.advance(need) {
                barriers.add(object, number, dependency);
            }
            cell.used_in = self.pass;
            if need.writes {
                cell.written_in = self.pass;
                if object.is_mapped {
                    self.host_visible_writers |= need.stages;
                }
            }
        }
    }

    /// Checks that the recording can be submitted now.
    pub(super) fn check(&self) -> Result {
        for (object, _) in &self.objects {
            ensure!(
                !object.history.lock().is_withdrawn,
                "{object} can be used only while it is being presented"
            );
        }
        Ok(())
    }

    /// Appends the recording, as submission `serial`, to each resource's history, and adds what must
    /// come before it to `barriers`. Submissions up to `completed` need no waiting for.
    pub(super) fn submit(&mut self, serial: u64, completed: u64, barriers: &mut Barriers) {
        self.earlier_uses.clear();
        self.earlier_states.clear();
        for (object, first_cell) in &self.objects {
            let history = &mut *object.history.lock();
            self.earlier_uses.push(history.uses);
            self.earlier_states.extend_from_slice(&history.states);
            let is_idle = history.uses.last <= completed;
            history.uses.last = serial;
            history.uses.acquired = None;
            for ((state, cell), number) in
                history.states.iter_mut().zip(&self.cells[*first_cell..]).zip(0..)
            {
                if is_idle {
                    *state = State { layout: state.layout, ..State::default() };
                }
                let Some(first) = cell.first else { continue };
                if let Some(dependency) = state.advance(first) {
                    barriers.add(object, number, dependency);
                }
                if first.writes {
                    *state = cell.state;
                    history.uses.last_write = serial;
                }
            }
        }
    }

    /// After [`submit`](Self::submit), the semaphores of the swapchain images that this recording is
    /// the first to use.
    pub(super) fn acquired(&self) -> impl Iterator<Item = vk::Semaphore> {
        self.earlier_uses.iter().filter_map(|uses| uses.acquired)
    }

    /// Undoes [`submit`](Self::submit), as the driver did not take the recording.
    pub(super) fn take_back(&self) {
        for ((object, first_cell), uses) in self.objects.iter().zip(&self.earlier_uses) {
            let history = &mut *object.history.lock();
            history.uses = *uses;
            history
                .states
                .copy_from_slice(&self.earlier_states[*first_cell..][..object.cell_count()]);
        }
    }

    /// Lets go of every resource. The memory is kept.
    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.indices.clear();
        self.cells.clear();
        self.needed.clear();
        (self.pass, self.passes, self.host_visible_writers) = (0, 0, Stages::NONE);
    }
}
