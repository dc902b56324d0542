//! Collecting checked descriptors for the sets of a layout.

use ash::vk;
use ashpipe_reflect::{Access, DescriptorKind as Kind};

use super::descriptor::{Contents, Descriptor};
use super::equal_range;
use super::list::{Bound, BoundList, Position};
use super::refusal::{Cause, find_slot};
use super::slot::Slot;
use crate::{BindError, DescriptorModel, PipelineLayout, Selector};

/// The stages that use one bound descriptor and how they access it, from
/// [`DescriptorWrites::usages`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Usage<'a, T> {
    /// The value that was bound along with the descriptor.
    pub owner: &'a T,
    /// The kind of the descriptor's binding, or in a mutable binding the kind that it was bound as.
    pub kind: Kind,
    /// The stages that use the descriptor. There are none if its binding is only there for other
    /// pipelines.
    pub stages: vk::ShaderStageFlags,
    /// The accesses that those stages make to the descriptor.
    pub access: Access,
    /// The position of its binding in the set.
    #[doc(hidden)]
    pub position: u32,
    /// Its element of that binding.
    #[doc(hidden)]
    pub element: u32,
    /// Which of the set's dynamic offsets moves it.
    #[doc(hidden)]
    pub dynamic_index: Option<u32>,
}

/// The descriptors for the sets of a pipeline layout, bound by name and checked against its
/// shaders.
///
/// It allocates no descriptor sets: [`update`](Self::update) writes to one that you provide. Each
/// descriptor can carry an owner of type `T`, such as whatever keeps its resource alive.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{Descriptor, DescriptorWrites};
/// # use ash::vk;
/// # fn f(
/// #     layout: &ashpipe_layout::PipelineLayout,
/// #     (buffer, info): (vk::Buffer, &vk::BufferCreateInfo),
/// #     set: vk::DescriptorSet,
/// # ) -> Result<(), ashpipe_layout::BindError> {
///
/// // SAFETY: `buffer` was created from `info`. `set` has the layout of set 0, and is idle.
/// unsafe {
///     DescriptorWrites::new(layout)
///         .bind("x", Descriptor::buffer(buffer, info, 0..1024))?
///         .bind("y", Descriptor::buffer(buffer, info, 1024..2048))?
///         .update(0, set)?;
/// }
/// # Ok(()) }
/// ```
#[doc(alias = "VkWriteDescriptorSet")]
#[derive(Clone, Debug)]
pub struct DescriptorWrites<T = ()> {
    pub(super) layout: PipelineLayout,
    bound: BoundList<T>,
}

impl DescriptorWrites {
    /// Binds a descriptor to a resource, or to the first element of an array.
    ///
    /// # Errors
    ///
    /// Fails as [`bind_with`](Self::bind_with) does.
    pub fn bind<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        descriptor: Descriptor,
    ) -> Result<&mut Self, BindError> {
        self.bind_element(resource, 0, descriptor)
    }

    /// Binds a descriptor to one element of an array.
    ///
    /// # Errors
    ///
    /// Fails as [`bind_with`](Self::bind_with) does.
    pub fn bind_element<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        descriptor: Descriptor,
    ) -> Result<&mut Self, BindError> {
        self.bind_with(resource, element, descriptor, ())?;
        Ok(self)
    }

    /// Binds the descriptors to bindings 0, 1, 2 and so on of `set`. A binding number that the
    /// layout lacks is skipped with its descriptor, so one list serves all the variants of a
    /// kernel.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::Unsuited`] or [`BindError::Limit`] for the first descriptor that
    /// [`bind_with`](Self::bind_with) refuses. Earlier ones stay bound.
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
    /// Creates an empty collection of descriptors for `layout`.
    #[inline]
    pub fn new(layout: &PipelineLayout) -> Self {
        Self { layout: layout.clone(), bound: BoundList::new() }
    }

    /// Returns the pipeline layout that the descriptors are for.
    pub fn layout(&self) -> &PipelineLayout {
        &self.layout
    }

    /// Binds a descriptor and its `owner` to one array element, and replaces what was there. A
    /// resource that is declared but not used is ignored.
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] if no shader declares `resource`.
    /// - [`BindError::Ambiguous`] if several bindings have that name.
    /// - [`BindError::Unsuited`] if `element` is past the end, or the descriptor does not match the
    ///   binding and the shaders: in kind, usage, range, alignment, format, view type, image layout
    ///   or sampler state. In a mutable binding, also if it could be of several kinds; see
    ///   [`bind_as`](Self::bind_as).
    /// - [`BindError::Limit`] if a buffer's range exceeds `maxUniformBufferRange` or
    ///   `maxStorageBufferRange`.
    #[inline(always)]
    pub fn bind_with<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        descriptor: Descriptor,
        owner: T,
    ) -> Result<(), BindError> {
        let resource = resource.into();
        let Some(slot) = find_slot(&self.layout, &resource)? else { return Ok(()) };

        // The usual case is a buffer that goes at the end of the list. It is kept apart, so that
        // the descriptor is made in its place and never copied.
        let at = Position::of(slot, element, false);
        if let Descriptor(Contents::Buffer { info, usage, size }) = descriptor
            && slot.buffer_rule.admits(element, info, usage, size)
            && self.bound.can_append(at)
        {
            self.bound.append(at, Descriptor(Contents::Buffer { info, usage, size }), owner);
            return Ok(());
        }
        Self::put(&mut self.bound, &self.layout, slot, resource.name(), element, descriptor, owner)
    }

    #[inline(never)]
    fn put(
        bound: &mut BoundList<T>,
        layout: &PipelineLayout,
        slot: &Slot,
        name: Option<&str>,
        element: u32,
        descriptor: Descriptor,
        owner: T,
    ) -> Result<(), BindError> {
        let limits = layout.device().limits();
        let locate = |error| slot.locate(layout, error);
        let mut at = Position::of(slot, element, descriptor.is_sampler());
        let is_mutable = slot.kind == Kind::Mutable;
        if is_mutable {
            let variant = descriptor.choose_variant(slot, element, name, None, limits);
            at.kind = variant.map_err(locate)?.kind;
        } else {
            descriptor.check(slot, element, name.is_some(), limits).map_err(locate)?;
        }
        bound.put(at, descriptor, owner, is_mutable);
        Ok(())
    }

    /// Binds a descriptor as [`bind_with`](Self::bind_with) does, and states which kind of
    /// descriptor it is to be.
    ///
    /// A mutable binding needs that where the name leaves a choice: Slang gives every view of its
    /// heap one name, and an image may do as a sampled image and as a storage image alike.
    ///
    /// # Errors
    ///
    /// Fails as [`bind_with`](Self::bind_with) does, and with [`BindError::Unsuited`] if the
    /// binding cannot hold a descriptor of `kind`.
    pub fn bind_as<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        kind: Kind,
        descriptor: Descriptor,
        owner: T,
    ) -> Result<(), BindError> {
        let resource = resource.into();
        let Some(slot) = find_slot(&self.layout, &resource)? else { return Ok(()) };
        if slot.kind == kind && kind != Kind::Mutable {
            return self.bind_with(resource, element, descriptor, owner);
        }
        let locate = |error| slot.locate(&self.layout, error);
        if slot.kind != Kind::Mutable {
            let problem = format!("is a {}, and not a {kind}", slot.kind);
            return Err(locate(slot.unsuited(element, Cause::Mismatch, problem)));
        }
        let at = Position { kind, ..Position::of(slot, element, descriptor.is_sampler()) };
        let limits = self.layout.device().limits();
        descriptor
            .choose_variant(slot, element, resource.name(), Some(kind), limits)
            .map_err(locate)?;
        self.bound.put(at, descriptor, owner, true);
        Ok(())
    }

    /// Lets go of all that has been replaced, for writes that are to be kept.
    #[doc(hidden)]
    pub fn compact(&mut self) {
        self.bound.compact();
    }

    /// Removes every descriptor and switches to `layout`. The allocated memory is kept for reuse.
    #[inline]
    pub fn reset(&mut self, layout: &PipelineLayout) {
        self.bound.clear();
        if !self.layout.has_same_shaders(layout) {
            self.layout = layout.clone();
        }
    }

    #[inline]
    pub(super) fn in_set(&self, set: u32) -> &[Bound] {
        // If both ends are in the set, so is all between them, and no search is needed.
        let all = self.bound.all();
        let is_first_in_set = all.first().is_none_or(|first| first.at.set == set);
        if is_first_in_set && all.last().is_none_or(|last| last.at.set == set) {
            return all;
        }
        equal_range(all, set, |bound| bound.at.set)
    }

    #[inline]
    pub(super) fn in_binding(&self, slot: &Slot) -> &[Bound] {
        equal_range(self.bound.all(), (slot.set, slot.position), |bound| {
            (bound.at.set, bound.at.slot)
        })
    }

    /// Each descriptor of `set`: one item, or the image and then the sampler of a combined one.
    #[inline]
    pub(super) fn descriptors_in(&self, set: u32) -> impl Iterator<Item = &[Bound]> {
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
        Err(BindError::unsuited_set(set, Cause::WrongSet, problem))
    }

    /// Returns whether any descriptor is bound in `set`.
    #[inline]
    pub fn has_any(&self, set: u32) -> bool {
        !self.in_set(set).is_empty()
    }

    /// Returns the variable descriptor count to allocate `set` with, or `None` if its last binding
    /// has no variable count. It is enough for what is bound, and for the shaders' fixed arrays.
    #[doc(alias = "pDescriptorCounts")]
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

    /// Returns, for each descriptor that is bound in `set`, which stages of `layout` use it and
    /// how. Barriers can be derived from that.
    #[inline]
    pub fn usages<'a>(
        &'a self,
        layout: &'a PipelineLayout,
        set: u32,
    ) -> impl Iterator<Item = Usage<'a, T>> {
        self.usages_of(self.in_set(set), layout, set)
    }

    /// Like [`usages`](Self::usages), for the binding at `position` of the set.
    #[doc(hidden)]
    pub fn usages_at<'a>(
        &'a self,
        layout: &'a PipelineLayout,
        set: u32,
        position: u32,
    ) -> impl Iterator<Item = Usage<'a, T>> {
        self.usages_of(equal_range(self.in_set(set), position, |bound| bound.at.slot), layout, set)
    }

    #[inline]
    fn usages_of<'a>(
        &'a self,
        some: &'a [Bound],
        layout: &'a PipelineLayout,
        set: u32,
    ) -> impl Iterator<Item = Usage<'a, T>> {
        Usages { bound: some.iter(), list: &self.bound, slots: layout.table().set(set) }
    }
}

/// It is a type of its own, so that it is inlined into the loop that records a command.
struct Usages<'a, T> {
    bound: std::slice::Iter<'a, Bound>,
    list: &'a BoundList<T>,
    slots: &'a [Slot],
}

impl<'a, T> Iterator for Usages<'a, T> {
    type Item = Usage<'a, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let bound = self.bound.next()?;
        let Position { slot: position, element, kind, .. } = bound.at;
        // The layout is the caller's choice, and may have fewer bindings in this set.
        let slot = self.slots.get(position as usize)?.variant(kind);
        Some(Usage {
            owner: self.list.owner(bound),
            kind: slot.kind,
            stages: slot.stages,
            access: slot.access_at(element),
            position,
            element,
            dynamic_index: slot.first_dynamic.map(|first| first + element),
        })
    }
}
