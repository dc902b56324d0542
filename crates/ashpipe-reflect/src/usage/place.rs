//! What a value can refer to, and what can be known about such places.

use smallvec::SmallVec;

use crate::Access;
use crate::tables::{Part, Target};

/// The order matters: in a sorted list, global variables come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Root {
    Variable(u32),
    Parameter(u32),
    /// A value with several sources: a select, a phi, a local variable or a sampled image.
    Join(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) root: Root,
    pub(super) part: Part,
}

impl Place {
    pub(super) fn whole(root: Root) -> Self {
        Self { root, part: Part::Whole }
    }

    pub(super) fn is_global(self) -> bool {
        matches!(self.root, Root::Variable(_))
    }

    /// The same place as the tables store it, if it is in a global variable.
    pub(super) fn target(self) -> Option<Target> {
        match self.root {
            Root::Variable(variable) => Some(Target { variable, part: self.part }),
            _ => None,
        }
    }
}

/// What a value refers to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) place: Place,
    /// Which of the next access-chain indices picks the part, counted from 1; 0 if none will.
    pub(super) part_level: u8,
    /// The value points at exactly one descriptor, so pointer arithmetic leads to another.
    pub(super) is_descriptor: bool,
}

impl Origin {
    /// An origin that no later index can narrow down.
    pub(super) fn settled(place: Place) -> Self {
        Self { place, part_level: 0, is_descriptor: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    /// The first place is a sampler used on the second.
    Samples,
    /// The first place is a variable in which a reference to the second is stored.
    Holds,
    /// The function returns the place.
    Returns,
}

/// A relation between two places. Links sort by their relation first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub(super) relation: Relation,
    pub(super) first: Place,
    pub(super) second: Place,
}

impl Link {
    pub(super) fn new(relation: Relation, first: Place, second: Place) -> Self {
        Self { relation, first, second }
    }

    /// A return has only one place, which stands for both.
    pub(super) fn returns(place: Place) -> Self {
        Self::new(Relation::Returns, place, place)
    }

    /// Whether the link means the same whoever the caller is.
    pub(super) fn is_closed(&self) -> bool {
        self.relation != Relation::Returns && self.first.is_global() && self.second.is_global()
    }
}

/// What is done to a place.
#[derive(Clone, Copy)]
pub(super) struct PlaceUse {
    pub(super) place: Place,
    pub(super) access: Access,
}

pub(super) type Uses = SmallVec<[PlaceUse; 32]>;

/// Sorts the rows from `first` on, and leaves one for each place.
pub(super) fn merge_uses(uses: &mut Uses, first: usize) {
    let rows = &mut uses[first..];
    rows.sort_unstable_by_key(|row| row.place);
    let mut kept = 0;
    for next in 0..rows.len() {
        let row = rows[next];
        if kept > 0 && rows[kept - 1].place == row.place {
            rows[kept - 1].access |= row.access;
        } else {
            rows[kept] = row;
            kept += 1;
        }
    }
    uses.truncate(first + kept);
}
