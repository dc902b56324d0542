//! Vulkan's rules of synchronization by brute force: every access to every cell is remembered.

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use crate::track::{Barrier, Cells, Effect, Need};

/// One thing that a command does, at a single stage.
#[derive(Clone, Debug)]
pub(super) struct Action {
    pub(super) resource: usize,
    pub(super) cells: Cells,
    pub(super) need: Need,
}

#[derive(Clone, Copy, Debug)]
struct Access {
    /// Empty for a layout transition.
    stage: Stages,
    effect: Effect,
    serial: u64,
    /// The stages that chains of barriers have put after it.
    followers: Stages,
}

impl Access {
    fn is_waited_for_by(&self, src_stages: Stages) -> bool {
        src_stages.intersects(self.stage | self.followers)
    }

    fn conflicts_with(&self, need: Need) -> bool {
        self.effect != need.effect || need.effect == Effect::Write
    }
}

#[derive(Clone, Default)]
struct Cell {
    layout: Layout,
    accesses: Vec<Access>,
}

pub(super) struct Gpu {
    resources: Vec<Vec<Cell>>,
    /// That of the submission that is running.
    pub(super) serial: u64,
}

impl Gpu {
    pub(super) fn new(resources: usize, size: u64) -> Self {
        Self { resources: vec![vec![Cell::default(); size as usize]; resources], serial: 0 }
    }

    fn cells(&self, action: &Action) -> &[Cell] {
        &self.resources[action.resource][action.cells.start as usize..action.cells.end as usize]
    }

    pub(super) fn complete(&mut self, serial: u64) {
        for cell in self.resources.iter_mut().flatten() {
            cell.accesses.retain(|access| access.serial > serial);
        }
    }

    pub(super) fn barrier(&mut self, barrier: &Barrier) {
        // The parts of one barrier do not chain with each other.
        let mut transitioned = Vec::new();
        for transition in &barrier.transitions {
            for number in transition.cells.clone() {
                let cell = &mut self.resources[transition.resource][number as usize];
                assert_eq!(cell.layout, transition.old_layout, "{transition:?}");
                for access in cell.accesses.drain(..) {
                    let is_ordered = access.is_waited_for_by(transition.src_stages);
                    assert!(is_ordered, "{transition:?} may overtake {access:?}");
                }
                transitioned.push((transition, number));
            }
        }
        for cell in self.resources.iter_mut().flatten() {
            for access in &mut cell.accesses {
                if access.is_waited_for_by(barrier.src_stages) {
                    access.followers |= barrier.dst_stages;
                }
            }
        }
        for (transition, number) in transitioned {
            let cell = &mut self.resources[transition.resource][number as usize];
            assert!(cell.accesses.is_empty(), "{transition:?} is made twice");
            cell.layout = transition.new_layout;
            cell.accesses.push(Access {
                stage: Stages::NONE,
                effect: Effect::Write,
                serial: self.serial,
                followers: transition.dst_stages,
            });
        }
    }

    /// An access that `action` conflicts with, and that nothing has put it after.
    pub(super) fn hazard(&self, action: &Action) -> Option<String> {
        for cell in self.cells(action) {
            if cell.layout != action.need.layout {
                return Some(format!("{action:?} finds {:?}", cell.layout));
            }
            for access in &cell.accesses {
                if access.conflicts_with(action.need)
                    && !access.followers.contains(action.need.stages)
                {
                    return Some(format!("{action:?} may overtake {access:?}"));
                }
            }
        }
        None
    }

    /// Whether `action` has anything to do with what the running submission has done.
    pub(super) fn depends(&self, action: &Action) -> bool {
        let mut accesses = self.cells(action).iter().flat_map(|cell| &cell.accesses);
        accesses.any(|access| {
            // A row of unordered writes takes a barrier for each new stage.
            let is_new_stage =
                access.effect == Effect::Unordered && access.stage != action.need.stages;
            access.serial == self.serial && (access.conflicts_with(action.need) || is_new_stage)
        })
    }

    /// The last submission that the host must wait for.
    pub(super) fn blocker(&self, action: &Action) -> u64 {
        let accesses = self.cells(action).iter().flat_map(|cell| &cell.accesses);
        let conflicting = accesses.filter(|access| access.conflicts_with(action.need));
        conflicting.map(|access| access.serial).max().unwrap_or(0)
    }

    pub(super) fn run(&mut self, command: &[Action]) {
        for action in command {
            assert_eq!(self.hazard(action), None);
        }
        for Action { resource, cells, need } in command {
            for number in cells.clone() {
                self.resources[*resource][number as usize].accesses.push(Access {
                    stage: need.stages,
                    effect: need.effect,
                    serial: self.serial,
                    followers: Stages::NONE,
                });
            }
        }
    }
}
