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

/// Passes are numbered from 1, so that a new cell has been in none.
const NO_PASS: u32 = 0;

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
    /// The last pass that had it as a target.
    target_of: u32,
}

impl Cell {
    /// Whether the command that is being recorded writes it, or changes its layout.
    #[inline]
    fn is_about_to_change(&self) -> bool {
        self.next.is_some_and(|next| self.state.is_changed_by(next))
    }
}

/// A buffer or an image that the recording holds.
struct Tracked {
    object: Arc<Object>,
    /// Where its cells start among the tracker's.
    first_cell: usize,
}

/// One cell of one object.
#[derive(Clone, Copy)]
struct CellId {
    /// An index into the tracker's objects.
    object: usize,
    /// Counted within the object, as by [`Object::cell`].
    number: u32,
}

impl CellId {
    /// Where it is among the tracker's cells.
    #[inline(always)]
    fn position(self, objects: &[Tracked]) -> usize {
        objects[self.object].first_cell + self.number as usize
    }
}

/// A command first declares its needs. They are then [settled](Self::settle) into barriers, or
/// [abandoned](Self::abandon) if the command is refused.
#[derive(Default)]
pub(crate) struct Tracker {
    objects: Vec<Tracked>,
    /// From an object's address to its index in `objects`.
    indices: HashMap<usize, usize>,
    cells: Vec<Cell>,
    /// The cells that have a `next`.
    needed: Vec<CellId>,
    /// The pass that is open, or [`NO_PASS`].
    pass: u32,
    /// How many passes have been opened.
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
        self.objects.push(Tracked { object: object.clone(), first_cell: self.cells.len() });
        self.cells.resize(self.cells.len() + object.cell_count(), Cell::default());
        Ok(self.objects.len() - 1)
    }

    /// Adds to what the next command needs of a cell, and returns the layout that it needs.
    #[inline(always)]
    pub(crate) fn need_cell(&mut self, index: usize, number: u32, need: Need) -> Layout {
        let id = CellId { object: index, number };
        let cell = &mut self.cells[id.position(&self.objects)];
        let next = cell.next.get_or_insert_with(|| {
            self.needed.push(id);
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
    pub(crate) fn need_image(
        &mut self,
        gpu: &Arc<Gpu>,
        object: &Arc<Object>,
        region: &Region,
        need: Need,
    ) -> Result {
        let index = self.index(gpu, object)?;
        for level in region.levels.clone() {
            for layer in region.layers.clone() {
                let number = object.cell(level, layer);
                let id = CellId { object: index, number };
                let target_of = self.cells[id.position(&self.objects)].target_of;
                ensure!(
                    self.pass == NO_PASS || target_of != self.pass,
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

    /// Like [`need_image`](Self::need_image), for one of a pass's targets, which may not overlap.
    pub(crate) fn need_target(
        &mut self,
        gpu: &Arc<Gpu>,
        object: &Arc<Object>,
        region: &Region,
        need: Need,
    ) -> Result {
        // A cell enters `needed` only once, so an overlap makes the list grow by too little.
        let expected = self.needed.len() + region.levels.len() * region.layers.len();
        self.need_image(gpu, object, region, need)?;
        ensure!(self.needed.len() == expected, "{object} is given twice as a target of one pass");
        Ok(())
    }

    /// Forgets the needs of a command that was refused.
    #[inline]
    pub(crate) fn abandon(&mut self) {
        for id in self.needed.drain(..) {
            self.cells[id.position(&self.objects)].next = None;
        }
    }

    /// Whether the next command depends on an earlier one of the open pass, where no barrier can go.
    pub(crate) fn conflicts_with_pass(&self) -> bool {
        self.needed.iter().any(|id| {
            let cell = &self.cells[id.position(&self.objects)];
            cell.written_in == self.pass || (cell.is_about_to_change() && cell.used_in == self.pass)
        })
    }

    /// Whether the next command stays in the open pass and changes nothing. Only then do the reads
    /// that the pass has declared already stand for its own.
    pub(crate) fn only_reads_in_open_pass(&self) -> bool {
        if self.pass == NO_PASS {
            return false;
        }
        self.needed.iter().all(|id| {
            let cell = &self.cells[id.position(&self.objects)];
            !cell.is_about_to_change() && cell.written_in != self.pass
        })
    }

    /// Opens a pass, and settles the needs that `targets` declares, ahead of those that the next
    /// draw has declared already. Until the pass is closed, nothing else may use its targets.
    pub(crate) fn open_pass(
        &mut self,
        barriers: &mut Barriers,
        targets: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        // The draw's needs are set aside, so that the targets are settled by themselves.
        let mut draw_needs = Vec::with_capacity(self.needed.len());
        for &id in &self.needed {
            draw_needs.push((id, self.cells[id.position(&self.objects)].next));
        }
        self.abandon();

        // The targets are settled outside the pass, as their barriers come before it.
        self.pass = NO_PASS;
        targets(self)?;
        self.passes += 1;
        self.changes += 1;
        for id in &self.needed {
            self.cells[id.position(&self.objects)].target_of = self.passes;
        }
        self.settle(barriers);
        self.pass = self.passes;

        // The draw declared its needs before the targets were known, so they are checked only now.
        for (id, next) in draw_needs {
            let cell = &mut self.cells[id.position(&self.objects)];
            ensure!(
                cell.target_of != self.pass,
                "{} is a target of this pass, so a draw cannot also use it",
                self.objects[id.object].object
            );
            cell.next = next;
            self.needed.push(id);
        }
        Ok(())
    }

    pub(crate) fn close_pass(&mut self) {
        self.pass = NO_PASS;
    }

    /// Takes the next command as recorded, and adds what must come before it to `barriers`.
    #[inline]
    pub(crate) fn settle(&mut self, barriers: &mut Barriers) {
        for CellId { object, number } in self.needed.drain(..) {
            let Tracked { object, first_cell } = &self.objects[object];
            let cell = &mut self.cells[first_cell + number as usize];
            let Some(need) = cell.next.take() else { continue };
            // A first use gets no barrier here. `submit` adds it, once the history is known.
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
        for Tracked { object, .. } in &self.objects {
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
        for Tracked { object, first_cell } in &self.objects {
            let history = &mut *object.history.lock();
            // These are saved for `take_back` and `acquired`.
            self.earlier_uses.push(history.uses);
            self.earlier_states.extend_from_slice(&history.states);

            let is_idle = history.uses.last <= completed;
            history.uses.last = serial;
            history.uses.acquired = None;
            let cells = &self.cells[*first_cell..];
            for (number, (state, cell)) in history.states.iter_mut().zip(cells).enumerate() {
                // Work that is done needs no barrier, so only its layout matters.
                if is_idle {
                    *state = State { layout: state.layout, ..State::default() };
                }
                let Some(first) = cell.first else { continue };
                if let Some(dependency) = state.advance(first) {
                    barriers.add(object, number as u32, dependency);
                }
                // A recording that only reads has just been added to the earlier readers.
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
        for (Tracked { object, first_cell }, uses) in self.objects.iter().zip(&self.earlier_uses) {
            let states = &self.earlier_states[*first_cell..][..object.cell_count()];
            let history = &mut *object.history.lock();
            history.uses = *uses;
            history.states.copy_from_slice(states);
        }
    }

    /// Lets go of every resource. The memory is kept.
    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.indices.clear();
        self.cells.clear();
        self.needed.clear();
        self.pass = NO_PASS;
        self.passes = 0;
        self.host_visible_writers = Stages::NONE;
    }
}
