//! A table's entries, and the Vulkan sets that hold them.
//!
//! A free slot can be written at any time, as no command reads it. One that has an entry cannot, so
//! to replace entries the table moves on to a *copy* of its set that no recording holds.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{DescriptorWrites, SetLayout};
use foldhash::HashSet;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::leases::{Leases, TableLease};
use crate::error::ensure;
use crate::queue::{IDLE_RECORDINGS, Record};
use crate::resource::group::{Member, address};
use crate::resource::kept_pools::PooledSet;
use crate::resource::set::Array;
use crate::resource::{Held, KeptSet, Part};
use crate::{Device, Result};

/// With this many copies in use, a recording waits for submissions before it makes another.
const USUAL_COPIES: usize = 4;
const MOST_COPIES: usize = 16;

/// One element of an array.
pub(super) struct Entry {
    writes: DescriptorWrites<Held>,
    members: SmallVec<[Member; 1]>,
}

impl Entry {
    pub(super) fn new(writes: DescriptorWrites<Held>) -> Self {
        Self { writes, members: SmallVec::new() }
    }
}

/// The elements of one binding that can change.
pub(super) struct Slots {
    position: u32,
    elements: Range<u32>,
    /// From the first of `elements` to the last that was ever taken.
    entries: Vec<Option<Entry>>,
    /// The elements among those that can be taken again.
    free: Vec<u32>,
}

impl Slots {
    pub(super) fn new(position: u32, elements: Range<u32>) -> Self {
        Self { position, elements, entries: Vec::new(), free: Vec::new() }
    }

    fn get(&self, element: u32) -> Option<&Entry> {
        self.entries.get(element.checked_sub(self.elements.start)? as usize)?.as_ref()
    }
}

/// An element of one of the table's arrays.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) array: usize,
    pub(super) element: u32,
}

struct SetCopy {
    /// Recordings that bind it hold it.
    set: Arc<PooledSet>,
    /// Where it has entries that have since been replaced.
    behind: HashSet<Place>,
}

impl SetCopy {
    fn is_idle(&mut self) -> bool {
        Arc::get_mut(&mut self.set).is_some()
    }
}

/// Its locks are taken in the order of its fields.
pub(crate) struct Table {
    /// That of each array's binding in the set.
    pub(crate) positions: Vec<u32>,
    entries: Mutex<Entries>,
    pub(super) leases: Mutex<Leases>,
}

pub(crate) struct Entries {
    slots: Vec<Slots>,
    /// The groups of the entries.
    pub(crate) arrays: Vec<Array>,
    layout: SetLayout,
    variable_count: Option<u32>,
    /// The first is the one that commands bind.
    copies: Vec<SetCopy>,
    /// How many recordings have used the first copy since it became that.
    steady_recordings: u64,
}

impl Table {
    pub(super) fn new(layout: SetLayout, variable_count: Option<u32>, slots: Vec<Slots>) -> Self {
        let positions = slots.iter().map(|slots| slots.position).collect();
        let entries = Entries {
            slots,
            arrays: Vec::new(),
            layout,
            variable_count,
            copies: Vec::new(),
            steady_recordings: 0,
        };
        Self { positions, entries: entries.into(), leases: Mutex::default() }
    }

    /// The lock may be held while waiting for the queue, which never takes it.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock()
    }

    /// Which array is the binding at `position` of the set, if it is one that can change.
    pub(crate) fn array_at(&self, position: u32) -> Option<usize> {
        self.positions.iter().position(|&own| own == position)
    }
}

impl Entries {
    pub(crate) fn get(&self, array: usize, element: u32) -> Option<&DescriptorWrites<Held>> {
        Some(&self.slots[array].get(element)?.writes)
    }

    pub(crate) fn members_of(&self, array: usize) -> impl Iterator<Item = &Member> {
        self.slots[array].entries.iter().flatten().flat_map(|entry| &entry.members)
    }

    fn all_of(&self, array: usize) -> impl Iterator<Item = &DescriptorWrites<Held>> {
        self.slots[array].entries.iter().flatten().map(|entry| &entry.writes)
    }

    /// Takes a slot of `array`, which must then be filled or [given back](Self::give_back).
    pub(super) fn take_slot(&mut self, table: &Table, array: usize) -> Option<u32> {
        for place in table.leases.lock().freed.drain(..) {
            self.give_back(place);
        }
        let slots = &mut self.slots[array];
        if let Some(element) = slots.free.pop() {
            return Some(element);
        }
        let element = slots.elements.clone().nth(slots.entries.len())?;
        slots.entries.push(None);
        Some(element)
    }

    pub(super) fn give_back(&mut self, place: Place) {
        self.slots[place.array].free.push(place.element);
    }

    /// Fills a slot that has been taken. These are the entries of `kept`.
    pub(super) fn add(&mut self, kept: &KeptSet, place: Place, entry: Entry) {
        for copy in &self.copies {
            // SAFETY: the copy has the entry's layout, which lets an element be written while
            // commands that do not read it are recorded or run. The lock keeps other writers out.
            unsafe { entry.writes.update_part(kept.index, copy.set.raw) };
        }
        self.store(kept.index, place, Some(entry));
        kept.table().leases.lock().revision += 1;
    }

    /// Replaces or removes an entry. Returns `false` if there is none.
    pub(super) fn replace(&mut self, kept: &KeptSet, place: Place, new: Option<Entry>) -> bool {
        if self.get(place.array, place.element).is_none() {
            return false;
        }
        for copy in &mut self.copies {
            if new.is_some() {
                copy.behind.insert(place);
            } else {
                copy.behind.remove(&place);
            }
        }
        let freed = if new.is_some() { None } else { Some(place) };
        if let Some(old) = self.store(kept.index, place, new) {
            kept.table().leases.lock().retire(old, freed);
        }
        true
    }

    /// Returns the entry that was there.
    fn store(&mut self, set: u32, place: Place, mut new: Option<Entry>) -> Option<Entry> {
        let slots = &mut self.slots[place.array];
        if let Some(Entry { writes, members }) = &mut new {
            let mut parts = SmallVec::<[_; 1]>::new();
            for usage in writes.usages(writes.layout(), set) {
                Part::gather(usage, &mut parts);
            }
            for part in parts {
                let group = Array::group_among(&mut self.arrays, slots.position, part.kind, true);
                members.push(Member::join(group, part));
            }
        }
        std::mem::replace(&mut slots.entries[(place.element - slots.elements.start) as usize], new)
    }

    /// Makes a copy with all the `fixed` descriptors and all the entries, and puts it first.
    pub(super) fn add_copy(
        &mut self,
        device: &Device,
        set: u32,
        fixed: &DescriptorWrites<Held>,
    ) -> Result {
        ensure!(
            self.copies.len() < MOST_COPIES,
            TooManyTableStates,
            "a table cannot be held in more than {MOST_COPIES} states at once; replace its \
             entries before recording and not between commands, and drop the command lists that \
             use its old states"
        );
        let copy = PooledSet::new(device, &self.layout, self.variable_count)?;
        for writes in (0..self.slots.len()).flat_map(|array| self.all_of(array)).chain([fixed]) {
            // SAFETY: the set has this layout and count, and nothing else uses it.
            unsafe { writes.update_part(set, copy.raw) };
        }
        self.copies.insert(0, SetCopy { set: Arc::new(copy), behind: HashSet::default() });
        Ok(())
    }

    /// Puts a copy first that has every entry as it is now.
    #[cold]
    fn catch_up(&mut self, device: &Device, kept: &KeptSet) -> Result {
        self.steady_recordings = 0;
        device.queue().poll()?;
        let may_wait = self.copies.len() >= USUAL_COPIES;
        let mut find_idle = || self.copies.iter_mut().position(SetCopy::is_idle);
        let idle =
            if may_wait { device.queue().wait_until(|| Ok(find_idle()))? } else { find_idle() };
        let Some(idle) = idle else { return self.add_copy(device, kept.index, &kept.writes) };

        self.copies[..=idle].rotate_right(1);
        for Place { array, element } in std::mem::take(&mut self.copies[0].behind) {
            if let Some(writes) = self.get(array, element) {
                // SAFETY: the copy has the entry's layout, and no recording holds it.
                unsafe { writes.update_part(kept.index, self.copies[0].set.raw) };
            }
        }
        Ok(())
    }

    /// The set that the next command of `record` is to bind. These are the entries of `kept`.
    pub(crate) fn lend(
        &mut self,
        device: &Device,
        kept: &Arc<KeptSet>,
        record: &mut Record,
    ) -> Result<vk::DescriptorSet> {
        if !self.copies[0].behind.is_empty() {
            self.catch_up(device, kept)?;
        }
        record.tables.entry(address(kept)).or_insert_with(|| {
            self.age();
            TableLease::new(kept)
        });
        record.keep(&self.copies[0].set);
        Ok(self.copies[0].set.raw)
    }

    /// Counts a recording, and in time destroys the copies that a burst has left.
    fn age(&mut self) {
        self.steady_recordings += 1;
        // One spare always stays, or a rare replacement would have to make a whole copy each time.
        if self.steady_recordings > IDLE_RECORDINGS && self.copies.len() > 2 {
            let mut spare = self.copies.split_off(2);
            spare.retain_mut(|copy| !copy.is_idle());
            self.copies.append(&mut spare);
        }
    }
}
