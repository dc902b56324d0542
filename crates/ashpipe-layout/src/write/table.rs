//! A layout's slots by name and by number, gathered once.

use std::ops::Range;

use ashpipe_reflect::text::nearest;
use ashpipe_reflect::{Access, Binding, DescriptorKind, Resource, Stage};
use foldhash::HashMap;

use super::push_table::PushTable;
use super::slot::Slot;
use crate::selector::names;
use crate::{BindError, PipelineLayout, Selector, stage_flag};

/// A set with up to this many bindings, each of a single buffer, is written in a simpler way.
pub(super) const FEW_BUFFERS: usize = 16;

/// Going through this many names takes about as long as hashing one.
const FEW_NAMES: usize = 32;

struct ShortName {
    /// See [`shortened`].
    name: u128,
    slot: usize,
}

/// What a name or a pair of numbers stands for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// The index of a slot.
    Slot(usize),
    /// A resource that is declared, but has no slot to be bound to.
    Unused,
    Ambiguous,
}

/// How strong a resource's claim to a name is. The first variant wins, and a tie is ambiguous.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The variable of a used resource, or its block if the variable has no name.
    Used,
    /// The block of a used resource whose variable has a name too.
    UsedBlock,
    /// An unused variable on a table, or its block.
    UnusedOnTable,
    Unused,
}

/// The meaning of a name, and the rank of the resource that gave it.
struct Named {
    rank: Rank,
    meaning: Meaning,
}

/// What most commands need to know of a set, without going through its slots.
pub(super) struct SetFacts {
    slots: Range<usize>,
    pub(super) is_used: bool,
    pub(super) has_dynamic: bool,
    pub(super) has_few_buffers: bool,
    /// With this many descriptors bound it is full. `None` if it has samplers to check as well.
    pub(super) full_count: Option<u64>,
}

/// All that writing to a layout looks up.
pub(crate) struct Table {
    /// Ascending by set and binding.
    slots: Vec<Slot>,
    sets: Vec<SetFacts>,
    names: HashMap<Box<str>, Named>,
    /// If there are few names, those that fit a number, which is quicker to look for than a string.
    short_names: Vec<ShortName>,
    /// The set and binding of each resource that is declared but not used.
    unused_numbers: Vec<(u32, u32)>,
    pub(super) push: PushTable,
    /// The indices of the used slots that push data stands for.
    pub(super) pushed: Vec<usize>,
    /// Whether a sampler of one set is used on an image of another.
    pub(super) pairs_across_sets: bool,
}

impl Table {
    pub(crate) fn new(layout: &PipelineLayout) -> Self {
        let mut slots = Vec::new();
        for (set, description) in (0..).zip(layout.description().sets()) {
            // Vulkan takes one offset for every dynamic descriptor, by binding and then by element.
            let mut dynamic_count = 0;
            for (position, binding) in (0..).zip(description.bindings()) {
                let mut slot = Slot::new(set, position, binding, description);
                if binding.is_dynamic() {
                    slot.first_dynamic = Some(dynamic_count);
                    dynamic_count += binding.descriptors();
                }
                slots.push(slot);
            }
        }
        let mut table = Self {
            slots,
            names: HashMap::default(),
            short_names: Vec::new(),
            unused_numbers: Vec::new(),
            sets: Vec::new(),
            push: PushTable::new(layout),
            pushed: Vec::new(),
            pairs_across_sets: false,
        };

        for entry in layout.entries() {
            for binding in entry.bindings() {
                table.add_used(binding, entry.stage());
            }
        }
        // These come second, so that a table's first alias is one that a shader uses, if any is.
        for entry in layout.entries() {
            for resource in entry.unused_resources() {
                table.add_unused(resource);
            }
        }
        for (index, slot) in table.slots.iter_mut().enumerate() {
            slot.finish(layout.device().limits());
            if slot.is_pushed && slot.is_used() {
                table.pushed.push(index);
            }
            table.pairs_across_sets |= slot.pairings.iter().any(|pair| pair.image_set != slot.set);
        }
        for (name, named) in &table.names {
            if table.names.len() <= FEW_NAMES
                && let Some(name) = shortened(name)
                && let Meaning::Slot(slot) = named.meaning
            {
                table.short_names.push(ShortName { name, slot });
            }
        }
        table.sets = (0..layout.sets().len() as u32).map(|set| table.gather_facts(set)).collect();
        table
    }

    fn add_used(&mut self, binding: Binding, stage: Stage) {
        let Some(index) = self.position((binding.set(), binding.binding())) else { return };
        self.slots[index].add_use(binding, stage_flag(stage));
        let mut rank = Rank::Used;
        for name in names(binding.resource()) {
            self.add_name(name, rank, Meaning::Slot(index));
            // Only the first name has the highest rank.
            rank = Rank::UsedBlock;
        }
    }

    fn add_unused(&mut self, resource: Resource) {
        let number = (resource.set(), resource.binding());
        self.unused_numbers.push(number);

        let mut rank = Rank::Unused;
        let mut meaning = Meaning::Unused;
        // Shaders that share a header each use some of a table's names, and one set serves them
        // all. So an unused name on a table can still be bound to.
        if let Some(index) = self.position(number)
            && self.slots[index].is_table
            && self.slots[index].layout.kinds().any(|kind| kind.serves(resource.kind()))
        {
            let slot = &mut self.slots[index];
            match slot.variant_for(resource.kind()) {
                Some(variant) => variant.add_alias(resource, Access::empty()),
                None => slot.add_alias(resource, Access::empty()),
            }
            rank = Rank::UnusedOnTable;
            meaning = Meaning::Slot(index);
        }
        for name in names(resource) {
            self.add_name(name, rank, meaning);
        }
    }

    fn add_name(&mut self, name: &str, rank: Rank, meaning: Meaning) {
        let known = self.names.entry(name.into()).or_insert(Named { rank, meaning });
        if rank < known.rank {
            *known = Named { rank, meaning };
        } else if rank == known.rank && meaning != known.meaning {
            known.meaning = Meaning::Ambiguous;
        }
    }

    fn gather_facts(&self, set: u32) -> SetFacts {
        let start = self.slots.partition_point(|slot| slot.set < set);
        let end = self.slots.partition_point(|slot| slot.set <= set);
        let slots = &self.slots[start..end];

        let mut kinds = slots.iter().flat_map(|slot| slot.layout.kinds());
        let has_samplers = kinds.any(|kind| kind.serves(DescriptorKind::Sampler));
        let count: u64 = slots
            .iter()
            .filter(|slot| !slot.is_pushed)
            .map(|slot| u64::from(slot.layout.descriptors()))
            .sum();
        let is_one_buffer = |slot: &Slot| slot.takes_buffer_at(0) && !slot.takes_buffer_at(1);
        SetFacts {
            slots: start..end,
            is_used: slots.iter().any(Slot::is_used),
            has_few_buffers: slots.len() <= FEW_BUFFERS && slots.iter().all(is_one_buffer),
            has_dynamic: slots.iter().any(|slot| slot.layout.is_dynamic()),
            full_count: if has_samplers { None } else { Some(count) },
        }
    }

    fn position(&self, number: (u32, u32)) -> Option<usize> {
        self.slots.binary_search_by_key(&number, Slot::number).ok()
    }

    #[inline]
    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub(super) fn slot(&self, number: (u32, u32)) -> Option<&Slot> {
        self.position(number).map(|index| &self.slots[index])
    }

    #[inline]
    pub(super) fn set(&self, set: u32) -> &[Slot] {
        &self.slots[self.facts(set).slots.clone()]
    }

    #[inline]
    pub(super) fn facts(&self, set: u32) -> &SetFacts {
        const ABSENT: &SetFacts = &SetFacts {
            slots: 0..0,
            is_used: false,
            has_dynamic: false,
            has_few_buffers: false,
            full_count: None,
        };
        self.sets.get(set as usize).unwrap_or(ABSENT)
    }

    #[inline]
    pub(crate) fn uses_set(&self, set: u32) -> bool {
        self.facts(set).is_used
    }

    /// The slot that `selector` picks, or `None` for a resource that is declared but not used.
    #[inline(always)]
    pub(crate) fn find(&self, selector: &Selector) -> Result<Option<&Slot>, BindError> {
        if let Selector::Name(name) = selector
            && let Some(short) = shortened(name)
            && let Some(known) = self.short_names.iter().find(|known| known.name == short)
        {
            return Ok(Some(&self.slots[known.slot]));
        }
        self.find_any(selector)
    }

    fn find_any(&self, selector: &Selector) -> Result<Option<&Slot>, BindError> {
        let meaning = match selector {
            Selector::Name(name) => self.names.get(&**name).map(|known| known.meaning),
            &Selector::Number(set, binding) => match self.position((set, binding)) {
                Some(index) => Some(Meaning::Slot(index)),
                None if self.unused_numbers.contains(&(set, binding)) => Some(Meaning::Unused),
                None => None,
            },
        };
        match meaning {
            Some(Meaning::Slot(index)) => Ok(Some(&self.slots[index])),
            Some(Meaning::Unused) => Ok(None),
            Some(Meaning::Ambiguous) => Err(BindError::Ambiguous(selector.to_string())),
            None => Err(self.undeclared(selector)),
        }
    }

    #[cold]
    fn undeclared(&self, selector: &Selector) -> BindError {
        let mut declared: Vec<_> = self.names.keys().map(|name| name.to_string()).collect();
        declared.sort();
        let nearest = match selector.name() {
            Some(name) => self.suggest(name),
            None => None,
        };
        BindError::Undeclared { selector: selector.to_string(), nearest, declared, instead: None }
    }

    /// The declared name that is nearest to `misspelt`.
    #[cold]
    fn suggest(&self, misspelt: &str) -> Option<String> {
        let close = nearest(misspelt, self.names.keys().map(|name| &**name))?;
        // A variable and its block often differ only in case, and then the variable is suggested.
        let alike = self.names.iter().filter(|(name, _)| name.eq_ignore_ascii_case(close));
        let (best, _) = alike.min_by_key(|&(name, known)| (known.rank, name))?;
        Some(best.to_string())
    }
}

/// A name of up to 15 bytes, with its length, as one number.
#[inline(always)]
fn shortened(name: &str) -> Option<u128> {
    if name.len() >= size_of::<u128>() {
        return None;
    }
    let mut short = name.len() as u128;
    for byte in name.bytes() {
        short = short << u8::BITS | u128::from(byte);
    }
    Some(short)
}
