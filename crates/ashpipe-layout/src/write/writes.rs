//! Collecting checked descriptors for the sets of a layout.

use ash::vk;
use ashpipe_reflect::{Access, DescriptorKind as Kind};

use super::descriptor::{Contents, Descriptor, buffer_limits, check_buffer};
use super::samplers::unpaired;
use super::table::Slot;
use crate::{BindError, PipelineLayout, Selector, SetLayout};

/// Where a descriptor goes. The sampler of a combined image sampler sorts right after its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) set: u32,
    /// The position of its binding in the set.
    pub(super) slot: u32,
    pub(super) element: u32,
    pub(super) is_sampler: bool,
}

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
    /// The kind of its binding.
    pub kind: Kind,
    /// The stages that use it. There are none if its binding is only there for other pipelines.
    pub stages: vk::ShaderStageFlags,
    /// What they do to it.
    pub access: Access,
}

/// How far a dynamic buffer's range is moved on when its set is bound.
#[derive(Clone, Debug)]
#[must_use]
pub struct DynamicOffset<'a> {
    resource: Selector<'a>,
    element: u32,
    bytes: u32,
}

impl<'a> DynamicOffset<'a> {
    /// Moves a resource, or the first element of an array, on by `bytes`.
    pub fn new(resource: impl Into<Selector<'a>>, bytes: u32) -> Self {
        Self { resource: resource.into(), element: 0, bytes }
    }

    /// Makes it the offset of this element of an array.
    pub fn element(self, element: u32) -> Self {
        Self { element, ..self }
    }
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
        };
        let (limits, bound) = (self.layout.device().limits(), &mut self.bound);
        // The usual case is kept apart, so that the descriptor is made in its place and never copied.
        if let Contents::Buffer { info, usage, size } = descriptor.0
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
        descriptor.check(slot, element, resource.name().is_some(), limits)?;
        Self::insert(bound, Bound { at, descriptor, owner });
        Ok(())
    }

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
        if [self.bound.first(), self.bound.last()].iter().flatten().all(|bound| bound.at.set == set)
        {
            return &self.bound;
        }
        let rest = &self.bound[self.bound.partition_point(|bound| bound.at.set < set)..];
        &rest[..rest.partition_point(|bound| bound.at.set == set)]
    }

    #[inline]
    pub(super) fn in_binding(&self, slot: &Slot) -> &[Bound<T>] {
        let (number, own) =
            ((slot.set, slot.position), |bound: &Bound<T>| (bound.at.set, bound.at.slot));
        let rest = &self.bound[self.bound.partition_point(|bound| own(bound) < number)..];
        &rest[..rest.partition_point(|bound| own(bound) == number)]
    }

    /// Whether anything is bound in `set`.
    #[inline]
    #[doc(hidden)]
    pub fn has_any(&self, set: u32) -> bool {
        !self.in_set(set).is_empty()
    }

    /// The count to allocate `set` with, if its last binding has a variable one: enough for what
    /// is bound, and for the fixed arrays of the shaders.
    #[inline]
    pub fn variable_count(&self, set: u32) -> Option<u32> {
        self.layout
            .table()
            .set(set)
            .last()
            .filter(|slot| is_variable(slot))
            .map(|slot| self.count(slot))
    }

    fn count(&self, slot: &Slot) -> u32 {
        if !is_variable(slot) || slot.layout.is_inline() {
            return slot.layout.count.unwrap_or(0);
        }
        let bound = self.in_binding(slot).last().map_or(0, |last| last.at.element + 1);
        bound.max(slot.declared_count)
    }

    /// Checks that `set` has all that the shaders use, and that its samplers suit their images.
    #[inline]
    pub fn check_complete(&self, set: u32) -> Result<(), BindError> {
        match self.layout.table().facts(set).full_count {
            Some(count) if count == self.in_set(set).len() as u64 => Ok(()),
            _ if set as usize >= self.layout.sets().len() => {
                let problem =
                    format!("is not in the layout, which has {}", self.layout.sets().len());
                Err(BindError::Unsuited { resource: format!("set {set}"), problem })
            }
            _ => self.check_slots(&self.layout, set),
        }
    }

    /// Checks that a set written from these can be bound as `set` for other shaders.
    pub fn check_for(&self, layout: &PipelineLayout, set: u32) -> Result<(), BindError> {
        let describe = |layout: &'_ PipelineLayout| layout.sets().get(set as usize).cloned();
        let (own, wanted) = (describe(&self.layout), describe(layout));
        let problem = match (
            own.as_ref().map(SetLayout::description),
            wanted.as_ref().map(SetLayout::description),
        ) {
            _ if self.layout.device() != layout.device() => {
                Some("belongs to another device".into())
            }
            (Some(own), Some(wanted)) if own == wanted => None,
            (Some(own), Some(wanted)) => {
                Some(format!("was made for another layout: {}", own.difference(wanted)))
            }
            _ => Some("is not in the pipeline's layout".into()),
        };
        if let Some(problem) = problem {
            return Err(BindError::Unsuited { resource: format!("set {set}"), problem });
        }
        for slot in layout.table().set(set).iter().filter(|slot| slot.is_used()) {
            for bound in self.in_binding(slot) {
                bound.descriptor.check(slot, bound.at.element, false, layout.device().limits())?;
            }
        }
        self.check_slots(layout, set)
    }

    fn check_slots(&self, layout: &PipelineLayout, set: u32) -> Result<(), BindError> {
        for slot in layout.table().set(set).iter().filter(|slot| slot.is_used()) {
            let takes_sampler = slot.kind.serves(Kind::Sampler);
            if !slot.layout.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND) {
                self.check_filled(slot, takes_sampler)?;
            }
            if takes_sampler {
                self.check_pairs(layout, slot)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_filled(&self, slot: &Slot, takes_sampler: bool) -> Result<(), BindError> {
        let needs =
            [slot.kind != Kind::Sampler, takes_sampler && !slot.layout.has_immutable_samplers()];
        let count = if slot.layout.is_inline() { 1 } else { self.count(slot) };
        let bound = self.in_binding(slot);
        let halves = u64::from(needs[0]) + u64::from(needs[1]);
        if bound.len() as u64 == u64::from(count) * halves {
            return Ok(());
        }
        let mut given = bound.iter().map(|bound| (bound.at.element, bound.at.is_sampler));
        let wanted = (0..count).flat_map(|element| [(element, false), (element, true)]);
        let mut wanted = wanted.filter(|&(_, is_sampler)| needs[usize::from(is_sampler)]);
        match wanted.find(|&half| given.next() != Some(half)) {
            Some((element, true)) if halves == 2 => Err(unpaired(slot, element, "sampler")),
            Some((element, _)) => Err(BindError::Unbound(slot.element_label(element))),
            None => Ok(()),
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
            let slot = slots.get(bound.at.slot as usize)?;
            Some(Usage {
                owner: &bound.owner,
                kind: slot.kind,
                stages: slot.stages,
                access: slot.access_at(bound.at.element),
            })
        })
    }

    /// Checks dynamic offsets, and puts them in the order in which `set` is bound with them. They
    /// name resources of `layout`. Those for other sets are passed over, and those not given are 0.
    #[inline]
    pub fn dynamic_offsets(
        &self,
        layout: &PipelineLayout,
        set: u32,
        offsets: &[DynamicOffset<'_>],
    ) -> Result<Vec<u32>, BindError> {
        if offsets.is_empty() && !layout.table().facts(set).has_dynamic {
            return Ok(Vec::new());
        }
        self.order_offsets(layout, set, offsets)
    }

    fn order_offsets(
        &self,
        layout: &PipelineLayout,
        set: u32,
        offsets: &[DynamicOffset<'_>],
    ) -> Result<Vec<u32>, BindError> {
        let dynamic = layout.table().set(set).iter().filter(|slot| slot.layout.is_dynamic());
        let count = |slot: &Slot| slot.layout.descriptors() as usize;
        let mut ordered = vec![0; dynamic.clone().map(count).sum()];
        for &DynamicOffset { ref resource, element, bytes: offset } in offsets {
            let Some(slot) = layout.table().find(resource)?.filter(|slot| slot.set == set) else {
                continue;
            };
            let ((name, alignment), _) = buffer_limits(slot.kind, layout.device().limits());
            let bound = self.in_binding(slot).iter().find(|bound| bound.at.element == element);
            let problem = match bound.map(|bound| &bound.descriptor.0) {
                _ if !slot.layout.is_dynamic() => {
                    "takes no offset: see `Overrides::dynamic`".into()
                }
                _ if !u64::from(offset).is_multiple_of(alignment) => {
                    format!(
                        "is given dynamic offset {offset}, which is not a multiple of {name}, {alignment}"
                    )
                }
                Some(Contents::Buffer { info, size, .. }) => {
                    let end = info.offset + info.range + u64::from(offset);
                    if end <= *size {
                        let before =
                            dynamic.clone().take_while(|other| other.number() < slot.number());
                        ordered[before.map(count).sum::<usize>() + element as usize] = offset;
                        continue;
                    }
                    format!(
                        "would end at byte {end} with dynamic offset {offset}, but its buffer has {size}"
                    )
                }
                _ => return Err(BindError::Unbound(slot.element_label(element))),
            };
            return Err(slot.unsuited(element, problem));
        }
        Ok(ordered)
    }
}

#[inline]
fn is_variable(slot: &Slot) -> bool {
    slot.layout.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)
}
