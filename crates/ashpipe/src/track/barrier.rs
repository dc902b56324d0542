//! What must come between commands.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::Cells;

/// Some cells of an image change their layout, after `src_stages` and before `dst_stages`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Transition {
    pub(crate) resource: usize,
    pub(crate) cells: Cells,
    pub(crate) src_stages: Stages,
    pub(crate) dst_stages: Stages,
    pub(crate) old_layout: Layout,
    pub(crate) new_layout: Layout,
}

/// What goes into one `vkCmdPipelineBarrier2`.
#[derive(Debug, Default)]
pub(crate) struct Barrier {
    /// The stages of the one global barrier, which stands for all cells that keep their layout.
    pub(crate) src_stages: Stages,
    pub(crate) dst_stages: Stages,
    pub(crate) transitions: Vec<Transition>,
}

impl Barrier {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.dst_stages.is_empty() && self.transitions.is_empty()
    }

    /// Has `dst_stages` wait for `src_stages`, if there are any.
    #[inline]
    pub(crate) fn add_global(&mut self, src_stages: Stages, dst_stages: Stages) {
        if !src_stages.is_empty() {
            self.src_stages |= src_stages;
            self.dst_stages |= dst_stages;
        }
    }

    pub(super) fn add_transition(&mut self, new: Transition) {
        if let Some(last) = self.transitions.last_mut()
            && last.cells.end == new.cells.start
            && *last == (Transition { cells: last.cells.clone(), ..new })
        {
            last.cells.end = new.cells.end;
            return;
        }
        self.transitions.push(new);
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.src_stages = Stages::NONE;
        self.dst_stages = Stages::NONE;
        self.transitions.clear();
    }
}

/// A stretch of a recording with no barrier in it. Each barrier and each pass starts the next.
pub(super) type Epoch = u32;

struct Recorded {
    src_stages: Stages,
    dst_stages: Stages,
    /// The epoch that it started.
    epoch: Epoch,
}

/// The last global barrier between each pair of stage masks. Such a barrier orders all memory, so
/// it also serves the later commands that did not ask for it.
#[derive(Default)]
pub(super) struct BarrierLog(Vec<Recorded>);

impl BarrierLog {
    #[inline]
    pub(super) fn add(&mut self, src_stages: Stages, dst_stages: Stages, epoch: Epoch) {
        for old in &mut self.0 {
            if old.src_stages == src_stages && old.dst_stages == dst_stages {
                old.epoch = epoch;
                return;
            }
        }
        self.0.push(Recorded { src_stages, dst_stages, epoch });
    }

    /// Whether `dst_stages` have waited for what `src_stages` did in `epoch`.
    #[inline]
    pub(super) fn covers(&self, src_stages: Stages, dst_stages: Stages, epoch: Epoch) -> bool {
        self.0.iter().any(|barrier| {
            barrier.epoch > epoch
                && barrier.src_stages.contains(src_stages)
                && barrier.dst_stages.contains(dst_stages)
        })
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
