//! Small objects share allocations, each of which is cut into slots of one size.

use std::collections::BTreeSet;

use ash::vk;
use foldhash::HashMap;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::Allocation;

use super::{KIB, Request};

const LARGEST_SLOT: u64 = 64 * KIB;
const LARGEST_SLAB: u64 = 512 * KIB;

/// Objects of one class can take each other's slots.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Class {
    slot_size: u32,
    memory_types: u32,
    location: MemoryLocation,
    /// Buffers and images may not lie close together (`bufferImageGranularity`).
    is_linear: bool,
}

impl Class {
    /// `None` if the request is not for a slot.
    pub(super) fn of(request: Request) -> Option<Self> {
        let vk::MemoryRequirements { size, alignment, memory_type_bits } = request.requirements;
        if size.max(alignment) > LARGEST_SLOT {
            return None;
        }
        // Four sizes to each doubling waste less than a fifth.
        let step = alignment.max(size.next_power_of_two() / 8);
        Some(Self {
            slot_size: size.next_multiple_of(step) as u32,
            memory_types: memory_type_bits,
            location: request.location,
            is_linear: request.is_linear,
        })
    }

    fn slot_count(self) -> u64 {
        (LARGEST_SLAB / u64::from(self.slot_size)).min(u64::BITS.into())
    }

    /// A bit for each slot of a slab.
    fn all_slots(self) -> u64 {
        u64::MAX >> (u64::from(u64::BITS) - self.slot_count())
    }

    pub(super) fn slab_requirements(self) -> vk::MemoryRequirements {
        vk::MemoryRequirements {
            size: u64::from(self.slot_size) * self.slot_count(),
            // The slots' size is a multiple of each of their objects' alignments.
            alignment: 1 << self.slot_size.trailing_zeros(),
            memory_type_bits: self.memory_types,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    slab: u64,
    index: u32,
    size: u32,
}

impl Slot {
    /// Where it starts within its slab.
    pub(super) fn offset(self) -> u64 {
        u64::from(self.index * self.size)
    }
}

struct Slab {
    allocation: Allocation,
    class: Class,
    /// A bit for each slot.
    free: u64,
}

#[derive(Default)]
pub(super) struct Slabs {
    /// By their numbers, which are never reused.
    slabs: HashMap<u64, Slab>,
    /// The oldest is filled first, so that the newer ones come to be empty.
    with_room: HashMap<Class, BTreeSet<u64>>,
    added: u64,
}

impl Slabs {
    pub(super) fn has_room(&self, class: Class) -> bool {
        self.with_room.get(&class).is_some_and(|slabs| !slabs.is_empty())
    }

    pub(super) fn add(&mut self, class: Class, allocation: Allocation) {
        self.added += 1;
        self.slabs.insert(self.added, Slab { allocation, class, free: class.all_slots() });
        self.with_room.entry(class).or_default().insert(self.added);
    }

    /// A slot of a class that [has room](Self::has_room), and the allocation of its slab.
    pub(super) fn take(&mut self, class: Class) -> (Slot, &Allocation) {
        let with_room = self.with_room.entry(class).or_default();
        let number = *with_room.first().expect("the class has room");
        let slab = self.slabs.get_mut(&number).expect("a slab with room exists");
        let index = slab.free.trailing_zeros();
        slab.free &= !(1 << index);
        if slab.free == 0 {
            with_room.remove(&number);
        }
        (Slot { slab: number, index, size: class.slot_size }, &slab.allocation)
    }

    /// Returns the allocation of the slot's slab, if that is now empty.
    pub(super) fn give_back(&mut self, slot: Slot) -> Option<Allocation> {
        let slab = self.slabs.get_mut(&slot.slab)?;
        slab.free |= 1 << slot.index;
        let with_room = self.with_room.entry(slab.class).or_default();
        if slab.free != slab.class.all_slots() {
            with_room.insert(slot.slab);
            return None;
        }
        with_room.remove(&slot.slab);
        Some(self.slabs.remove(&slot.slab)?.allocation)
    }
}
