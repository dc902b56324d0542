//! What the draws of a pass may do with its targets.

use super::{Cells, Need, overlap};

/// Some cells that the open pass draws to.
pub(super) struct Target {
    pub(super) resource: usize,
    pub(super) cells: Cells,
    pub(super) need: Need,
}

impl Target {
    pub(super) fn overlaps(&self, resource: usize, cells: &Cells) -> bool {
        self.resource == resource && overlap(&self.cells, cells)
    }

    /// Draws may read what the pass itself only reads, in the same layout.
    pub(super) fn allows(&self, need: Need) -> bool {
        !self.need.writes() && !need.writes() && self.need.layout == need.layout
    }
}

/// Calls `then` for each run of `cells` where `targets`, which ascend, allow `need`.
pub(super) fn for_each_allowed(
    targets: &[Target],
    resource: usize,
    mut cells: Cells,
    need: Need,
    mut then: impl FnMut(Cells),
) {
    for target in targets {
        if target.overlaps(resource, &cells) && !target.allows(need) {
            if cells.start < target.cells.start {
                then(cells.start..target.cells.start);
            }
            cells.start = target.cells.end;
        }
    }
    if !cells.is_empty() {
        then(cells);
    }
}
