//! The descriptors that have been bound, in the order of their positions.

use std::sync::OnceLock;

use ashpipe_reflect::DescriptorKind as Kind;

use super::descriptor::Descriptor;
use super::slot::Slot;

/// In a list this short, moving the later items aside for a new one costs next to nothing.
const SHORT: usize = 64;

/// Where a descriptor goes. The sampler of a combined image sampler sorts right after its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) set: u32,
    /// The position of its binding in the set.
    pub(super) slot: u32,
    pub(super) element: u32,
    pub(super) is_sampler: bool,
    /// That of its binding, or in a mutable binding the one that it was bound as.
    pub(super) kind: Kind,
}

impl Position {
    #[inline]
    pub(super) fn of(slot: &Slot, element: u32, is_sampler: bool) -> Self {
        Self { set: slot.set, slot: slot.position, element, is_sampler, kind: slot.kind }
    }

    /// What the two halves of a combined image sampler have in common.
    fn place(self) -> (u32, u32, u32) {
        (self.set, self.slot, self.element)
    }
}

/// A descriptor that has been checked, or one half of a combined image sampler.
#[derive(Clone, Debug)]
pub(super) struct Bound {
    pub(super) at: Position,
    pub(super) descriptor: Descriptor,
    /// An index into the list's owners.
    owner: usize,
}

/// Descriptors may come in any order. In a long list, those that are out of order wait to be sorted
/// in together, as inserting each would take quadratic time.
#[derive(Clone, Debug)]
pub(super) struct BoundList<T> {
    sorted: Vec<Bound>,
    /// Those that wait, in the order in which they came.
    late: Vec<Bound>,
    /// Both together, once someone has asked.
    merged: OnceLock<Vec<Bound>>,
    owners: Vec<T>,
}

impl<T> BoundList<T> {
    #[inline]
    pub(super) fn new() -> Self {
        Self { sorted: Vec::new(), late: Vec::new(), merged: OnceLock::new(), owners: Vec::new() }
    }

    /// All of them, sorted by position.
    #[inline]
    pub(super) fn all(&self) -> &[Bound] {
        if self.late.is_empty() {
            return &self.sorted;
        }
        self.merged.get_or_init(|| self.merge())
    }

    #[inline]
    pub(super) fn owner(&self, bound: &Bound) -> &T {
        &self.owners[bound.owner]
    }

    /// Whether [`append`](Self::append) takes this position.
    #[inline(always)]
    pub(super) fn can_append(&self, at: Position) -> bool {
        self.late.is_empty() && self.sorted.last().is_none_or(|last| last.at.place() < at.place())
    }

    #[inline(always)]
    pub(super) fn append(&mut self, at: Position, descriptor: Descriptor, owner: T) {
        self.sorted.push(Bound { at, descriptor, owner: self.owners.len() });
        self.owners.push(owner);
    }

    /// Replaces what is bound at `at`. In a binding that `is_mutable`, that may have another kind.
    pub(super) fn put(&mut self, at: Position, descriptor: Descriptor, owner: T, is_mutable: bool) {
        self.merged.take();
        if !is_mutable && let Ok(index) = self.sorted.binary_search_by_key(&at, |old| old.at) {
            let old = &mut self.sorted[index];
            old.descriptor = descriptor;
            self.owners[old.owner] = owner;
            return;
        }

        let new = Bound { at, descriptor, owner: self.owners.len() };
        self.owners.push(owner);
        let is_near_end = self.sorted.iter().nth_back(SHORT).is_none_or(|old| old.at < at);
        if self.late.is_empty() && is_near_end {
            insert(&mut self.sorted, new);
        } else {
            self.late.push(new);
        }
        if self.owners.len() > 2 * self.sorted.len() {
            self.compact();
        }
    }

    /// Sorts in those that wait, and drops the owners of all that were replaced.
    pub(super) fn compact(&mut self) {
        if self.owners.len() == self.sorted.len() {
            return;
        }
        self.sorted = self.merge();
        self.late.clear();
        self.merged.take();
        let mut owners: Vec<_> = self.owners.drain(..).map(Some).collect();
        for bound in &mut self.sorted {
            let owner = owners[bound.owner].take().expect("each has an owner of its own");
            bound.owner = self.owners.len();
            self.owners.push(owner);
        }
    }

    #[cold]
    fn merge(&self) -> Vec<Bound> {
        let mut all: Vec<_> = self.sorted.iter().chain(&self.late).collect();
        // The sort is stable, so within an element the later still replaces the earlier.
        all.sort_by_key(|bound| bound.at.place());
        let mut merged = Vec::with_capacity(all.len());
        for bound in all {
            insert(&mut merged, bound.clone());
        }
        merged
    }

    /// The memory is kept.
    #[inline]
    pub(super) fn clear(&mut self) {
        if self.owners.is_empty() {
            return;
        }
        self.sorted.clear();
        self.owners.clear();
        if !self.late.is_empty() {
            self.late.clear();
            self.merged.take();
        }
    }
}

/// Puts `new` in its place, which is looked for from the end.
fn insert(sorted: &mut Vec<Bound>, new: Bound) {
    let mut index = sorted.len();
    while index > 0 && sorted[index - 1].at.place() >= new.at.place() {
        index -= 1;
        // An element has one kind, so what it held as another goes too.
        let old = sorted[index].at;
        if old == new.at || (old.place() == new.at.place() && old.kind != new.at.kind) {
            sorted.remove(index);
        }
    }
    if sorted.get(index).is_some_and(|image| image.at < new.at) {
        index += 1;
    }
    sorted.insert(index, new);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn any_order_gives_what_a_map_would() {
        let mut random = fastrand::Rng::with_seed(1);
        for elements in [3, 40, 2000] {
            let mut list = BoundList::new();
            let mut expected = BTreeMap::<Position, u32>::new();
            for owner in 0..5000 {
                let slot = random.u32(..2);
                let is_mutable = slot == 1;
                let mut kind = Kind::CombinedImageSampler;
                if is_mutable && random.bool() {
                    kind = Kind::StorageImage;
                }
                let element = random.u32(..elements);
                let is_sampler = kind == Kind::CombinedImageSampler && random.bool();
                let at = Position { set: 0, slot, element, is_sampler, kind };
                list.put(at, Descriptor::inline(&[]), owner, is_mutable);
                expected.retain(|old, _| old.place() != at.place() || old.kind == kind);
                expected.insert(at, owner);

                if owner % 100 == 99 {
                    let found = list.all().iter().map(|bound| (&bound.at, list.owner(bound)));
                    assert!(found.eq(&expected), "after {owner} among {elements}");
                }
            }
            list.compact();
            assert_eq!(list.owners.len(), expected.len());
        }
    }
}
