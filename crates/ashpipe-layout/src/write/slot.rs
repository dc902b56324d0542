//! What a layout's shaders ask of one binding.
//!
//! A *table* is a partially bound array. Several variables may alias it, and it may hold elements
//! that are there only for other shaders, so less can be demanded of each element.
//!
//! A mutable binding is a table with a *variant* for each of its kinds: a slot of its own, which
//! knows only of the variables of that kind.

use ash::vk;
use ashpipe_reflect::{Access, Binding, DescriptorKind, ImageType, Resource};

use super::buffer::BufferRule;
use super::equal_range;
use crate::selector::names;
use crate::{BindingDescription, DescriptorModel, Limits, SetDescription};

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
    /// The variable's, then its block's.
    names: Vec<Box<str>>,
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
    /// How messages name it.
    pub(super) label: String,
    /// The longest fixed array among its variables.
    pub(super) declared_count: u32,
    /// The size of the largest block among its variables.
    pub(super) block_size: u64,
    /// The distinct image types of its variables.
    pub(super) images: Vec<ImageType>,
    /// What may be done to any descriptor.
    access: Access,
    /// That, and what is done to the picked ones.
    pub(super) any_access: Access,
    /// The index of its first element among the set's dynamic offsets, if it takes any.
    pub(super) first_dynamic: Option<u32>,
    pub(super) buffer_rule: BufferRule,
    /// Ascending by element.
    picks: Vec<Pick>,
    /// How this binding's samplers are used on the images of others.
    pub(super) pairings: Vec<Pairing>,
    pub(super) model: DescriptorModel,
    /// Whether it is written through `VkWriteDescriptorSet`, as push descriptors always are.
    pub(super) takes_views: bool,
    /// Whether push data stands for it, and no descriptor.
    pub(super) is_pushed: bool,
    /// Whether it is a partially bound array.
    pub(super) is_table: bool,
    /// A table's variables, used or not.
    pub(super) aliases: Vec<Alias>,
    /// Empty unless it is mutable.
    pub(super) variants: Vec<Slot>,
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

    /// The slot that has a descriptor which was bound as `kind`.
    #[inline]
    pub(super) fn variant(&self, kind: DescriptorKind) -> &Self {
        self.variants.iter().find(|variant| variant.kind == kind).unwrap_or(self)
    }

    /// The variables of a table that have this name.
    pub(super) fn aliases_named(&self, name: &str) -> impl Iterator<Item = &Alias> {
        self.aliases.iter().filter(move |alias| alias.names.iter().any(|own| **own == *name))
    }

    /// All that the shaders may do to this element.
    #[inline]
    pub(super) fn access_at(&self, element: u32) -> Access {
        if self.picks.is_empty() {
            return self.access;
        }
        let mut access = self.access;
        for pick in self.picks_of(element) {
            access |= pick.access;
        }
        access
    }

    #[inline]
    pub(super) fn picked(&self) -> impl Iterator<Item = u32> {
        self.picks.iter().map(|pick| pick.element)
    }

    fn picks_of(&self, element: u32) -> &[Pick] {
        equal_range(&self.picks, element, |pick| pick.element)
    }

    /// What a descriptor must suit to be bound as this element.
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

    /// Whether the shaders may never read this element: it is in a table, and no constant index
    /// picks it.
    pub(super) fn may_pass_over(&self, element: u32) -> bool {
        self.is_table && self.picks_of(element).is_empty()
    }

    /// Whether each set is allocated with a count of its own, up to that of the binding.
    #[inline]
    pub(super) fn has_variable_count(&self) -> bool {
        self.layout.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)
    }

    /// Whether this element exists, and takes a range of a buffer.
    #[inline]
    pub(super) fn takes_buffer_at(&self, element: u32) -> bool {
        matches!(self.kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer)
            && !self.layout.is_inline()
            && !self.is_pushed
            && element < self.layout.descriptors()
    }

    pub(super) fn element_label(&self, element: u32) -> String {
        match (element, self.layout.descriptors()) {
            (0, 1) => self.label.clone(),
            _ => format!("element {element} of {}", self.label),
        }
    }
}

/// Gathering, which is done once for each layout.
impl Slot {
    /// A slot that no shader uses yet.
    pub(super) fn new(
        set: u32,
        position: u32,
        binding: &BindingDescription,
        within: &SetDescription,
    ) -> Self {
        let is_partially_bound =
            binding.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND);
        let mut variants = Vec::new();
        for &ty in &binding.mutable_types {
            let plain = BindingDescription { ty, mutable_types: Vec::new(), ..binding.clone() };
            variants.push(Self { is_table: true, ..Self::new(set, position, &plain, within) });
        }
        Self {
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
            any_access: Access::empty(),
            first_dynamic: None,
            buffer_rule: BufferRule::default(),
            picks: Vec::new(),
            pairings: Vec::new(),
            model: within.model,
            takes_views: within.model == DescriptorModel::Sets || within.is_push_descriptor(),
            is_pushed: binding.pushed_bytes().is_some(),
            is_table: binding.is_mutable() || (is_partially_bound && binding.descriptors() > 1),
            aliases: Vec::new(),
            variants,
        }
    }

    /// Adds what `stage` asks of it through one variable.
    pub(super) fn add_use(&mut self, binding: Binding, stage: vk::ShaderStageFlags) {
        // A separate image or sampler can also read its half of a combined one.
        for variant in &mut self.variants {
            if variant.kind.serves(binding.kind()) {
                variant.add_use(binding, stage);
            }
        }
        // Of an image and a sampler on one binding, the image is the better name for both.
        if !self.is_used() || (binding.image().is_some() && self.images.is_empty()) {
            self.label = binding.resource().to_string();
        }
        self.stages |= stage;
        self.declared_count = self.declared_count.max(binding.count().fixed().unwrap_or(0));
        let block_size = binding.block().map_or(0, |block| block.size());
        self.block_size = self.block_size.max(block_size);
        if let Some(image) = binding.image()
            && !self.images.contains(&image)
        {
            self.images.push(image);
        }

        for descriptor in binding.descriptors() {
            // A single descriptor of a single kind has nothing to tell apart, and needs no picks.
            if let Some(element) = descriptor.index()
                && (self.layout.descriptors() > 1 || self.is_table)
            {
                self.picks.push(Pick { element, access: descriptor.access(), block_size });
            } else {
                self.access |= descriptor.access();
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
        // Several stages may use the same pair, which need be checked only once.
        self.pairings.sort_unstable();
        self.pairings.dedup();
        if self.is_table {
            self.add_alias(binding.resource(), binding.access());
        }
    }

    /// The variant that serves a variable of `kind`: its own kind, if the binding has that.
    pub(super) fn variant_for(&mut self, kind: DescriptorKind) -> Option<&mut Self> {
        let serving = self.variants.iter_mut().filter(|variant| variant.kind.serves(kind));
        serving.min_by_key(|variant| variant.kind != kind)
    }

    /// Adds a variable of a table, with what is done through it.
    pub(super) fn add_alias(&mut self, resource: Resource, access: Access) {
        let new = Alias {
            names: names(resource).map(Box::from).collect(),
            kind: resource.kind(),
            image: resource.image(),
            access,
            block_size: resource.block().map_or(0, |block| block.size()),
        };
        // Several stages may declare one variable, and not all of them use it.
        let is_same = |old: &&mut Alias| {
            old.names == new.names && old.image == new.image && old.block_size == new.block_size
        };
        match self.aliases.iter_mut().find(is_same) {
            Some(old) => old.access |= access,
            None => self.aliases.push(new),
        }
    }

    /// Prepares it for lookups, once every use has been added.
    pub(super) fn finish(&mut self, limits: &Limits) {
        self.picks.sort_by_key(|pick| pick.element);
        if self.takes_buffer_at(0) && !self.is_table {
            self.buffer_rule = BufferRule::new(self, limits);
        }
        self.any_access = self.access;
        for pick in &self.picks {
            self.any_access |= pick.access;
        }
        for variant in &mut self.variants {
            if !variant.is_used() {
                variant.label.clone_from(&self.label);
            }
            variant.finish(limits);
        }
    }
}
