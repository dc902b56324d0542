//! Keeping a table's old entries for as long as a recording may read them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::entries::{Entry, Place};
use crate::Result;
use crate::error::ensure;
use crate::resource::KeptSet;

/// Each recording that uses the table holds the token that was current when it first did.
type Token = Arc<()>;

/// Entries that the holders of `token`, or of an earlier one, may still read.
struct Retired {
    token: Token,
    entries: Vec<Entry>,
    /// The slots that are free once those are done.
    places: Vec<Place>,
}

/// A submission that is retired takes its lock, so that is never held while waiting for the queue.
#[derive(Default)]
pub(super) struct Leases {
    token: Token,
    retired: VecDeque<Retired>,
    /// The slots that have become free, until the table takes them back.
    pub(super) freed: Vec<Place>,
    /// How often the table has changed.
    pub(super) revision: u64,
}

impl Leases {
    /// Keeps `old` until the recordings so far are done, and then frees `place`, if there is one.
    pub(super) fn retire(&mut self, old: Entry, place: Option<Place>) {
        self.revision += 1;
        // Later recordings cannot read the old entry, so they get another token.
        if Arc::strong_count(&self.token) > 1 || self.retired.is_empty() {
            let token = std::mem::take(&mut self.token);
            self.retired.push_back(Retired { token, entries: Vec::new(), places: Vec::new() });
        }
        let last = self.retired.len() - 1;
        self.retired[last].entries.push(old);
        self.retired[last].places.extend(place);
        self.release();
    }

    fn release(&mut self) {
        while let Some(oldest) = self.retired.front_mut()
            && Arc::get_mut(&mut oldest.token).is_some()
        {
            self.freed.append(&mut oldest.places);
            self.retired.pop_front();
        }
    }
}

/// Keeps the entries that a recording may read alive, and their slots taken.
pub(crate) struct TableLease {
    table: Arc<KeptSet>,
    token: Option<Token>,
    revision: u64,
}

impl TableLease {
    pub(super) fn new(table: &Arc<KeptSet>) -> Self {
        let leases = table.table().leases.lock();
        Self { table: table.clone(), token: Some(leases.token.clone()), revision: leases.revision }
    }

    /// Lets the entries go. A recording that waits to be submitted again must not hold them.
    pub(crate) fn suspend(&mut self) {
        if self.token.take().is_some() {
            self.table.table().leases.lock().release();
        }
    }

    /// A lease for one more submission, if the table is still as it was.
    pub(crate) fn renew(&self) -> Result<Self> {
        let lease = Self::new(&self.table);
        ensure!(
            lease.revision == self.revision,
            StaleCommandList,
            "the table in set {} has changed since the commands were recorded; record them again",
            self.table.index
        );
        Ok(lease)
    }
}

impl Drop for TableLease {
    fn drop(&mut self) {
        self.suspend();
    }
}
