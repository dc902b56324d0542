//! Collecting checked descriptors for the sets of a layout.

use ash::vk;
use ashpipe_reflect::{Access, DescriptorKind as Kind};

use super::buffer::check_buffer;
use super::descriptor::{Contents, Descriptor};
use super::equal_range;
use super::slot::Slot;
use crate::{BindError, DescriptorModel, Limits, PipelineLayout, Selector};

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

/// A descriptor that has been checked, or one half of a combined image sampler.
#[derive(Clone, Debug)]
pub(super) struct Bound<T> {
    pub(super) at: Position,
    pub(super) descriptor: Descriptor,
    owner: T,
}

/// How the shaders use one bound descriptor.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Usage<'a, T> {
    /// What was bound along with it.
    pub owner: &'a T,
    /// The kind of its binding, or in a mutable binding the one that it was bound as.
    pub kind: Kind,
    /// The stages that use it. There are none if its binding is only there for other pipelines.
    pub stages: vk::ShaderStageFlags,
    /// What they do to it.
    pub access: Access,
}

/// Descriptors for the sets of a layout, bound by name and checked against its shaders. It needs
/// no allocator: [`update`](Self::update) writes to a set of yours.
///
/// Each descriptor can carry a `T`, such as whatever keeps its resource alive.
#[derive(Clone, Debug)]
pub struct DescriptorWrites<T = ()> {
    pub(super) layout: PipelineLayout,
    /// Sorted by position.
    bound: Vec<Bound<T>>,
}

impl DescriptorWrites {
    /// Binds a resource, or the first element of an array.
    pub fn bind<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        descriptor: Descriptor,
    ) -> Result<&mut Self, BindError> {
        self.bind_element(resource, 0, descriptor)
    }

    /// Binds one element of an array.
    pub fn bind_element<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        descriptor: Descriptor,
    ) -> Result<&mut Self, BindError> {
        self.bind_with(resource, element, descriptor, ())?;
        Ok(self)
    }

    /// Binds each descriptor to the binding of `set` whose number is its position. A number that
    /// these shaders lack is passed over, so one list serves all the variants of a kernel.
    pub fn bind_in_order(
        &mut self,
        set: u32,
        descriptors: impl IntoIterator<Item = Descriptor>,
    ) -> Result<&mut Self, BindError> {
        for (binding, descriptor) in (0..).zip(descriptors) {
            if self.layout.description().binding(set, binding).is_some() {
                self.bind((set, binding), descriptor)?;
            }
        }
        Ok(self)
    }
}

impl<T> DescriptorWrites<T> {
    /// Nothing bound yet.
    #[inline]
    pub fn new(layout: &PipelineLayout) -> Self {
        Self { layout: layout.clone(), bound: Vec::new() }
    }

    /// The layout that it is for.
    pub fn layout(&self) -> &PipelineLayout {
        &self.layout
    }

    /// Binds one element along with its `owner`, replacing what was there. A resource that is
    /// declared but not used is passed over.
    #[inline(always)]
    pub fn bind_with<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        descriptor: Descriptor,
        owner: T,
    ) -> Result<(), BindError> {
        let resource = resource.into();
        let Some(slot) = self.layout.table().find(&resource)? else { return Ok(()) };
        let at = Position {
            set: slot.set,
            slot: slot.position,
            element,
            is_sampler: descriptor.is_sampler(),
            kind: slot.kind,
        };
        let limits = self.layout.device().limits();
        let bound = &mut self.bound;

        // The usual case is a buffer that goes at the end of the list, which has room for it. It is
        // kept apart, so that the descriptor is made in its place and never copied.
        if let Descriptor(Contents::Buffer { info, usage, size }) = descriptor
            && slot.takes_buffer_at(element)
            && !slot.is_table
            && bound.last().is_none_or(|last| last.at < at)
            && bound.len() < bound.capacity()
        {
            check_buffer(info, usage, size, slot.block_size, slot, element, limits)?;
            bound.push(Bound {
                at,
                descriptor: Descriptor(Contents::Buffer { info, usage, size }),
                owner,
            });
            return Ok(());
        }

        let new = Bound { at, descriptor, owner };
        if slot.kind == Kind::Mutable {
            return Self::insert_mutable(bound, slot, resource.name(), None, limits, new);
        }
        new.descriptor.check(slot, element, resource.name().is_some(), limits)?;
        Self::insert(bound, new);
        Ok(())
    }

    /// Like [`bind_with`](Self::bind_with), and says what kind of descriptor it is to be.
    ///
    /// A mutable binding needs that where the name leaves a choice: Slang gives every view of its
    /// heap one name, and an image may do as a sampled image and as a storage image alike.
    pub fn bind_as<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        kind: Kind,
        descriptor: Descriptor,
        owner: T,
    ) -> Result<(), BindError> {
        let resource = resource.into();
        let Some(slot) = self.layout.table().find(&resource)? else { return Ok(()) };
        if slot.kind == kind && kind != Kind::Mutable {
            return self.bind_with(resource, element, descriptor, owner);
        }
        if slot.kind != Kind::Mutable {
            return Err(slot.unsuited(element, format!("is a {}, and not a {kind}", slot.kind)));
        }
        let is_sampler = descriptor.is_sampler();
        let at = Position { set: slot.set, slot: slot.position, element, is_sampler, kind };
        let limits = self.layout.device().limits();
        let new = Bound { at, descriptor, owner };
        Self::insert_mutable(&mut self.bound, slot, resource.name(), Some(kind), limits, new)
    }

    #[inline(never)]
    fn insert_mutable(
        all: &mut Vec<Bound<T>>,
        slot: &Slot,
        name: Option<&str>,
        wanted: Option<Kind>,
        limits: &Limits,
        mut new: Bound<T>,
    ) -> Result<(), BindError> {
        let Position { set, slot: position, element, .. } = new.at;
        new.at.kind = new.descriptor.choose_variant(slot, element, name, wanted, limits)?.kind;

        // An element has one kind, so what it held as another goes.
        let place = |bound: &Bound<T>| (bound.at.set, bound.at.slot, bound.at.element);
        let start = all.partition_point(|old| place(old) < (set, position, element));
        let end = all.partition_point(|old| place(old) <= (set, position, element));
        if all[start..end].iter().any(|old| old.at.kind != new.at.kind) {
            all.drain(start..end);
        }
        Self::insert(all, new);
        Ok(())
    }

    /// Puts `new` in its sorted place, replacing what is bound there.
    fn insert(all: &mut Vec<Bound<T>>, new: Bound<T>) {
        match all.binary_search_by_key(&new.at, |bound| bound.at) {
            Ok(index) => all[index] = new,
            Err(index) => all.insert(index, new),
        }
    }

    /// Forgets what is bound, and goes on with `layout`. The memory is kept.
    #[inline]
    pub fn reset(&mut self, layout: &PipelineLayout) {
        self.bound.clear();
        if !self.layout.has_same_shaders(layout) {
            self.layout = layout.clone();
        }
    }

    #[inline]
    pub(super) fn in_set(&self, set: u32) -> &[Bound<T>] {
        // If both ends are in the set, so is all between them, and no search is needed.
        let is_first_in_set = self.bound.first().is_none_or(|first| first.at.set == set);
        if is_first_in_set && self.bound.last().is_none_or(|last| last.at.set == set) {
            return &self.bound;
        }
        equal_range(&self.bound, set, |bound| bound.at.set)
    }

    #[inline]
    pub(super) fn in_binding(&self, slot: &Slot) -> &[Bound<T>] {
        equal_range(&self.bound, (slot.set, slot.position), |bound| (bound.at.set, bound.at.slot))
    }

    /// Each descriptor of `set`: one item, or the image and then the sampler of a combined one.
    #[inline]
    pub(super) fn descriptors_in(&self, set: u32) -> impl Iterator<Item = &[Bound<T>]> {
        self.in_set(set).chunk_by(|a, b| a.at.slot == b.at.slot && a.at.element == b.at.element)
    }

    /// Fails unless the layout keeps its descriptors as `model` says.
    #[inline]
    pub(super) fn check_model(&self, set: u32, model: DescriptorModel) -> Result<(), BindError> {
        let own = self.layout.description().model();
        if own == model {
            return Ok(());
        }
        let problem = format!("is for {own}, and not for {model}");
        Err(BindError::Unsuited { resource: format!("set {set}"), problem })
    }

    /// Whether anything is bound in `set`.
    #[inline]
    pub fn has_any(&self, set: u32) -> bool {
        !self.in_set(set).is_empty()
    }

    /// The count to allocate `set` with, if its last binding has a variable one: enough for what
    /// is bound, and for the fixed arrays of the shaders.
    #[inline]
    pub fn variable_count(&self, set: u32) -> Option<u32> {
        let last = self.layout.table().set(set).last()?;
        if last.has_variable_count() { Some(self.allocated_count(last)) } else { None }
    }

    /// The count that `slot` has in a set that is allocated for these writes.
    pub(super) fn allocated_count(&self, slot: &Slot) -> u32 {
        // The count of an inline block is in bytes, which the bound elements say nothing of.
        if !slot.has_variable_count() || slot.layout.is_inline() {
            return slot.layout.count.unwrap_or(0);
        }
        match self.in_binding(slot).last() {
            Some(last) => slot.declared_count.max(last.at.element + 1),
            None => slot.declared_count,
        }
    }

    /// How the shaders of `layout` use what is bound in `set`.
    #[inline]
    pub fn usages<'a>(
        &'a self,
        layout: &'a PipelineLayout,
        set: u32,
    ) -> impl Iterator<Item = Usage<'a, T>> {
        let slots = layout.table().set(set);
        self.in_set(set).iter().filter_map(|bound| {
            // `layout` is the caller's choice, and may have fewer bindings in this set.
            let slot = slots.get(bound.at.slot as usize)?.variant(bound.at.kind);
            Some(Usage {
                owner: &bound.owner,
                kind: slot.kind,
                stages: slot.stages,
                access: slot.access_at(bound.at.element),
            })
        })
    }
}
