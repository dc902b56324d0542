//! What a layout's shaders ask of each binding, gathered once.

use std::ops::Range;

use ash::vk;
use ashpipe_reflect::text::nearest;
use ashpipe_reflect::{Access, Binding, DescriptorKind, ImageType, Resource};
use foldhash::HashMap;

use super::push::PushTable;
use crate::selector::names;
use crate::{BindError, BindingDescription, PipelineLayout, Selector, stage_flag};

/// What shaders ask of a descriptor, beyond what its binding does.
#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    /// An image must suit one of these, if there are any.
    pub(super) images: &'a [ImageType],
    pub(super) access: Access,
    pub(super) block_size: u64,
}

impl Demand<'_> {
    pub(super) const NONE: Self = Self { images: &[], access: Access::empty(), block_size: 0 };
}

/// One of the variables through which shaders see a table.
pub(super) struct Alias {
    name: Option<Box<str>>,
    pub(super) kind: DescriptorKind,
    pub(super) image: Option<ImageType>,
    pub(super) access: Access,
    block_size: u64,
}

impl Alias {
    pub(super) fn demand(&self) -> Demand<'_> {
        Demand { images: self.image.as_slice(), access: self.access, block_size: self.block_size }
    }
}

/// A sampler that is used on a separate image. An element is `None` if it is picked at run time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pairing {
    pub(super) sampler_element: Option<u32>,
    pub(super) image_set: u32,
    pub(super) image_binding: u32,
    pub(super) image_element: Option<u32>,
}

/// A shader's use of one element, by a constant index.
struct Pick {
    element: u32,
    access: Access,
    block_size: u64,
}

/// One binding of the layout.
pub(crate) struct Slot {
    pub(super) set: u32,
    /// Its position among the bindings of its set.
    pub(super) position: u32,
    pub(super) layout: BindingDescription,
    pub(super) kind: DescriptorKind,
    /// The stages that use it. There are none if it is only there for other pipelines.
    pub(super) stages: vk::ShaderStageFlags,
    pub(super) label: String,
    /// The longest fixed array among its variables.
    pub(super) declared_count: u32,
    pub(super) block_size: u64,
    pub(super) images: Vec<ImageType>,
    /// What may be done to any descriptor.
    access: Access,
    /// Ascending by element.
    picks: Vec<Pick>,
    /// How this binding's samplers are used on the images of others.
    pub(super) pairings: Vec<Pairing>,
    /// Whether it is a partially bound array.
    pub(super) is_table: bool,
    /// A table's variables, used or not.
    pub(super) aliases: Vec<Alias>,
}

impl Slot {
    #[inline]
    pub(crate) fn number(&self) -> (u32, u32) {
        (self.set, self.layout.binding)
    }

    #[inline]
    pub(super) fn is_used(&self) -> bool {
        !self.stages.is_empty()
    }

    #[inline]
    pub(super) fn access_at(&self, element: u32) -> Access {
        if self.picks.is_empty() {
            return self.access;
        }
        self.picks_of(element).iter().fold(self.access, |all, pick| all | pick.access)
    }

    fn picks_of(&self, element: u32) -> &[Pick] {
        let rest = &self.picks[self.picks.partition_point(|pick| pick.element < element)..];
        &rest[..rest.partition_point(|pick| pick.element == element)]
    }

    pub(super) fn demand_at(&self, element: u32) -> Demand<'_> {
        let picks = self.picks_of(element);
        let mut demand = Demand { images: &self.images, ..Demand::NONE };
        // In a table, what is done at run-time indices may never reach an element that is picked.
        if !self.is_table || picks.is_empty() {
            demand.access = self.access;
            demand.block_size = self.block_size;
        }
        for pick in picks {
            demand.access |= pick.access;
            demand.block_size = demand.block_size.max(pick.block_size);
        }
        demand
    }

    /// Whether it is a table, and no constant index picks this element.
    pub(super) fn may_pass_over(&self, element: u32) -> bool {
        self.is_table && self.picks_of(element).is_empty()
    }

    #[inline]
    pub(super) fn takes_buffer_at(&self, element: u32) -> bool {
        matches!(self.kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer)
            && !self.layout.is_inline()
            && element < self.layout.descriptors()
    }

    pub(super) fn element_label(&self, element: u32) -> String {
        match (element, self.layout.descriptors()) {
            (0, 1) => self.label.clone(),
            _ => format!("element {element} of {}", self.label),
        }
    }

    #[cold]
    pub(super) fn unsuited(&self, element: u32, problem: String) -> BindError {
        BindError::Unsuited { resource: self.element_label(element), problem }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Slot(usize),
    Unused,
    Ambiguous,
}

/// What most commands need to know of a set, without going through its slots.
pub(super) struct SetFacts {
    slots: Range<usize>,
    pub(super) is_used: bool,
    pub(super) has_dynamic: bool,
    /// With this many descriptors bound it is full. `None` if it has samplers to check as well.
    pub(super) full_count: Option<u64>,
}

pub(crate) struct Table {
    /// Ascending by set and binding.
    slots: Vec<Slot>,
    sets: Vec<SetFacts>,
    /// With each name the rank that gave it its meaning: used variable, used block, unused name
    /// of a table, any other unused name.
    names: HashMap<Box<str>, (usize, Meaning)>,
    declared_numbers: Vec<(u32, u32)>,
    pub(super) push: PushTable,
}

impl Table {
    pub(crate) fn new(layout: &PipelineLayout) -> Self {
        let sets = (0..).zip(layout.description().sets());
        let bindings =
            sets.flat_map(|(set, own)| (0..).zip(own.bindings()).map(move |each| (set, each)));
        let slots = bindings.map(|(set, (position, binding))| Slot {
            set,
            position,
            layout: binding.clone(),
            kind: binding.kind(),
            stages: vk::ShaderStageFlags::empty(),
            label: format!("set {set}, binding {}", binding.binding),
            declared_count: 0,
            block_size: 0,
            images: Vec::new(),
            access: Access::empty(),
            picks: Vec::new(),
            pairings: Vec::new(),
            is_table: binding.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND)
                && binding.descriptors() > 1,
            aliases: Vec::new(),
        });
        let mut table = Self {
            slots: slots.collect(),
            names: HashMap::default(),
            declared_numbers: Vec::new(),
            sets: Vec::new(),
            push: PushTable::new(layout),
        };
        for entry in layout.entries() {
            for binding in entry.bindings() {
                let Some(index) = table.position((binding.set(), binding.binding())) else {
                    continue;
                };
                table.slots[index].add(binding, stage_flag(entry.stage()));
                for (rank, name) in names(binding.resource()).enumerate() {
                    table.name(name, rank, Meaning::Slot(index));
                }
            }
        }
        for resource in layout.entries().flat_map(|entry| entry.unused_resources()) {
            table.add_unused(resource);
        }
        table.slots.iter_mut().for_each(|slot| slot.picks.sort_by_key(|pick| pick.element));
        table.sets = (0..layout.sets().len() as u32).map(|set| table.gather(set)).collect();
        table
    }

    fn add_unused(&mut self, resource: Resource) {
        let number = (resource.set(), resource.binding());
        self.declared_numbers.push(number);
        // Shaders that share a header each use some of a table's names, and one set serves them all.
        let index = self.position(number).filter(|&index| {
            self.slots[index].is_table && self.slots[index].kind.serves(resource.kind())
        });
        let (rank, meaning) = match index {
            Some(index) => {
                self.slots[index].add_alias(resource, Access::empty());
                (2, Meaning::Slot(index))
            }
            None => (3, Meaning::Unused),
        };
        for name in names(resource) {
            self.name(name, rank, meaning);
        }
    }

    fn gather(&self, set: u32) -> SetFacts {
        let range = self.slots.partition_point(|slot| slot.set < set)
            ..self.slots.partition_point(|slot| slot.set <= set);
        let slots = self.slots[range.clone()].iter();
        let count = |slot: &Slot| {
            (!slot.kind.serves(DescriptorKind::Sampler))
                .then_some(u64::from(slot.layout.descriptors()))
        };
        SetFacts {
            slots: range,
            is_used: slots.clone().any(Slot::is_used),
            has_dynamic: slots.clone().any(|slot| slot.layout.is_dynamic()),
            full_count: slots.map(count).sum(),
        }
    }

    fn name(&mut self, name: &str, rank: usize, meaning: Meaning) {
        let known = self.names.entry(name.into()).or_insert((rank, meaning));
        if rank < known.0 {
            *known = (rank, meaning);
        } else if rank == known.0 && meaning != known.1 {
            known.1 = Meaning::Ambiguous;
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
        const ABSENT: &SetFacts =
            &SetFacts { slots: 0..0, is_used: false, has_dynamic: false, full_count: None };
        self.sets.get(set as usize).unwrap_or(ABSENT)
    }

    #[inline]
    pub(crate) fn uses_set(&self, set: u32) -> bool {
        self.facts(set).is_used
    }

    /// The slot that `selector` picks, or `None` for a resource that is declared but not used.
    #[inline]
    pub(crate) fn find(&self, selector: &Selector) -> Result<Option<&Slot>, BindError> {
        let meaning = match selector {
            Selector::Name(name) => self.names.get(&**name).map(|known| known.1),
            &Selector::Number(set, binding) => {
                let unused =
                    || self.declared_numbers.contains(&(set, binding)).then_some(Meaning::Unused);
                self.position((set, binding)).map(Meaning::Slot).or_else(unused)
            }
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
        let nearest = selector.name().and_then(|name| self.suggest(name));
        BindError::Undeclared { selector: selector.to_string(), nearest, declared }
    }

    /// A variable and its block often differ only in case, and then the variable is suggested.
    #[cold]
    fn suggest(&self, misspelt: &str) -> Option<String> {
        let close = nearest(misspelt, self.names.keys().map(|name| &**name))?;
        let alike = self.names.iter().filter(|(name, _)| name.eq_ignore_ascii_case(close));
        alike.min_by_key(|&(name, (rank, _))| (rank, name)).map(|(name, _)| name.to_string())
    }
}

impl Slot {
    fn add(&mut self, binding: Binding, stage: vk::ShaderStageFlags) {
        // Of an image and a sampler on one binding, the image is the better name for both.
        if !self.is_used() || (binding.image().is_some() && self.images.is_empty()) {
            self.label = binding.resource().to_string();
        }
        self.stages |= stage;
        self.declared_count = self.declared_count.max(binding.count().fixed().unwrap_or(0));
        let block_size = binding.block().map_or(0, |block| block.size());
        self.block_size = self.block_size.max(block_size);
        self.images.extend(binding.image().filter(|image| !self.images.contains(image)));
        for descriptor in binding.descriptors() {
            match descriptor.index().filter(|_| self.layout.descriptors() > 1) {
                Some(element) => {
                    self.picks.push(Pick { element, access: descriptor.access(), block_size })
                }
                None => self.access |= descriptor.access(),
            }
            for image in descriptor.sampled_images() {
                self.pairings.push(Pairing {
                    sampler_element: descriptor.index(),
                    image_set: image.resource().set(),
                    image_binding: image.resource().binding(),
                    image_element: image.index(),
                });
            }
        }
        self.pairings.sort_unstable();
        self.pairings.dedup();
        if self.is_table {
            self.add_alias(binding.resource(), binding.access());
        }
    }

    fn add_alias(&mut self, resource: Resource, access: Access) {
        let new = Alias {
            name: resource.name().map(Box::from),
            kind: resource.kind(),
            image: resource.image(),
            access,
            block_size: resource.block().map_or(0, |block| block.size()),
        };
        // Several stages may declare one variable, and not all of them use it.
        let is_same = |old: &&mut Alias| {
            old.name == new.name && old.image == new.image && old.block_size == new.block_size
        };
        match self.aliases.iter_mut().find(is_same) {
            Some(old) => old.access |= access,
            None => self.aliases.push(new),
        }
    }
}
