//! The kept sets and tables that one recording has been given.

use std::sync::Arc;

use foldhash::HashMap;

use crate::resource::{KeptSet, address};

pub(crate) struct KeptUse {
    pub(crate) set: Arc<KeptSet>,
    /// The serial of the shaders that it was last checked for.
    pub(crate) checked_for: Option<u64>,
    /// The tracker's version when its resources were last declared for those.
    pub(crate) declared_at: Option<u64>,
}

#[derive(Default)]
pub(crate) struct KeptUses {
    pub(crate) uses: Vec<KeptUse>,
    /// From a set's address to its index in `uses`.
    indices: HashMap<usize, usize>,
}

impl KeptUses {
    /// The index of `set`, which is held from now on. `guess` is tried first.
    #[inline]
    pub(crate) fn index(&mut self, set: &Arc<KeptSet>, guess: usize) -> usize {
        if self.uses.get(guess).is_some_and(|known| Arc::ptr_eq(&known.set, set)) {
            return guess;
        }
        *self.indices.entry(address(set)).or_insert_with(|| {
            self.uses.push(KeptUse { set: set.clone(), checked_for: None, declared_at: None });
            self.uses.len() - 1
        })
    }

    pub(super) fn clear(&mut self) {
        self.uses.clear();
        self.indices.clear();
    }
}
