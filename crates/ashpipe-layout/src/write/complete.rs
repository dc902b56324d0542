//! Checking that a set has all that its shaders use.

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use super::list::Bound;
use super::mutable::check_picked_as;
use super::refusal::{Caller, Cause};
use super::samplers::check_combined;
use super::slot::Slot;
use crate::{BindError, DescriptorWrites, PipelineLayout};

impl<T> DescriptorWrites<T> {
    /// Checks that every descriptor of `set` that the shaders use is bound, and that its samplers
    /// are compatible with their images.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unbound`] if an element of a used binding is missing and the binding is not
    ///   partially bound, or if a combined image sampler lacks its image or its sampler.
    /// - [`BindError::Unsuited`] if the layout has no such set, or a sampler cannot be used on its
    ///   image.
    #[inline]
    pub fn check_complete(&self, set: u32) -> Result<(), BindError> {
        self.check_complete_as(set, Caller::Direct)
    }

    /// Like [`check_complete`](Self::check_complete), with advice for `caller`.
    #[doc(hidden)]
    #[inline]
    pub fn check_complete_as(&self, set: u32, caller: Caller) -> Result<(), BindError> {
        // Each descriptor was checked as it was bound, and none is bound twice. So in a set without
        // samplers, the right number of them settles it.
        if let Some(count) = self.layout.table().facts(set).full_count
            && count == self.in_set(set).len() as u64
        {
            return Ok(());
        }
        let sets = self.layout.sets().len();
        if set as usize >= sets {
            let problem = format!("is not in the layout, which has {sets}");
            return Err(BindError::unsuited_set(set, Cause::WrongSet, problem));
        }
        self.check_slots(&self.layout, set, caller)
    }

    /// Checks that a descriptor set written from these descriptors can be bound as `set` for the
    /// shaders of another `layout`.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unsuited`] if `layout` belongs to another device, either layout lacks the
    ///   set, the set layouts differ, or a descriptor does not match what those shaders declare.
    /// - [`BindError::Limit`] if a buffer's range exceeds a limit of the device.
    /// - Any error of [`check_complete`](Self::check_complete), for what those shaders use.
    pub fn check_for(&self, layout: &PipelineLayout, set: u32) -> Result<(), BindError> {
        self.check_for_as(layout, set, Caller::Direct)
    }

    /// Like [`check_for`](Self::check_for), with advice for `caller`.
    #[doc(hidden)]
    pub fn check_for_as(
        &self,
        layout: &PipelineLayout,
        set: u32,
        caller: Caller,
    ) -> Result<(), BindError> {
        check_same_set(&self.layout, layout, set)?;
        self.check_each_for(layout, set)?;
        self.check_slots(layout, set, caller)
    }

    /// Like [`check_for`](Self::check_for), for some elements of a set that is known to have an
    /// equal layout. It asks for no others.
    #[doc(hidden)]
    pub fn check_part_for(&self, layout: &PipelineLayout, set: u32) -> Result<(), BindError> {
        self.check_each_for(layout, set)?;
        for halves in self.descriptors_in(set) {
            let at = halves[0].at;
            let slot = layout.table().set(set)[at.slot as usize].variant(at.kind);
            if at.kind == Kind::CombinedImageSampler {
                // The elements of a table are not set by a call of `bind`.
                check_combined(layout, slot, halves, Caller::Direct)?;
            }
        }
        Ok(())
    }

    /// The set layouts are equal, but other shaders may ask other things of each descriptor.
    fn check_each_for(&self, layout: &PipelineLayout, set: u32) -> Result<(), BindError> {
        let limits = layout.device().limits();
        let is_named = false;
        for slot in layout.table().set(set).iter().filter(|slot| slot.is_used()) {
            for bound in self.in_binding(slot) {
                let variant = slot.variant(bound.at.kind);
                let element = bound.at.element;
                let locate = |error| {
                    if bound.at.is_sampler {
                        return slot.locate(layout, error);
                    }
                    slot.locate_bound(layout, element, error)
                };
                if slot.kind == Kind::Mutable {
                    check_picked_as(slot, variant, element).map_err(locate)?;
                }
                bound.descriptor.check(variant, element, is_named, limits).map_err(locate)?;
            }
        }
        Ok(())
    }

    /// Checks that each binding of `set` that the shaders of `layout` use is filled, and that its
    /// samplers suit their images.
    fn check_slots(
        &self,
        layout: &PipelineLayout,
        set: u32,
        caller: Caller,
    ) -> Result<(), BindError> {
        // Vulkan lets a binding that no shader uses stay unwritten.
        for slot in layout.table().set(set).iter().filter(|slot| slot.is_used()) {
            if slot.is_pushed {
                continue;
            }
            if slot.kind == Kind::Mutable {
                self.check_mutable(layout, slot, caller)?;
                continue;
            }
            let takes_sampler = slot.kind.serves(Kind::Sampler);
            if !slot.layout.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND) {
                self.check_filled(layout, slot, takes_sampler, caller)?;
            }
            if takes_sampler {
                self.check_pairs(layout, slot, caller)?;
            }
        }
        Ok(())
    }

    fn check_mutable(
        &self,
        layout: &PipelineLayout,
        slot: &Slot,
        caller: Caller,
    ) -> Result<(), BindError> {
        // Only one that was described by hand, or adopted, can lack this flag.
        if !slot.layout.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND) {
            for element in 0..self.allocated_count(slot) {
                if self.in_element(slot, element).is_empty() {
                    return Err(slot.unbound(layout, element, caller));
                }
            }
        }
        for variant in &slot.variants {
            if variant.is_used() && variant.kind.serves(Kind::Sampler) {
                self.check_pairs(layout, variant, caller)?;
            }
        }
        Ok(())
    }

    /// Checks that every element of `slot` is bound, with both halves if it has two.
    #[inline]
    fn check_filled(
        &self,
        layout: &PipelineLayout,
        slot: &Slot,
        takes_sampler: bool,
        caller: Caller,
    ) -> Result<(), BindError> {
        let needs_resource = slot.kind != Kind::Sampler;
        let needs_sampler = takes_sampler && !slot.layout.has_immutable_samplers();
        let halves = u64::from(needs_resource) + u64::from(needs_sampler);
        // An inline block is one descriptor, although its count is in bytes.
        let count = if slot.layout.is_inline() { 1 } else { self.allocated_count(slot) };
        let bound = self.in_binding(slot);
        if bound.len() as u64 == u64::from(count) * halves {
            return Ok(());
        }

        // What is bound is sorted, so the first item that is not the expected one shows the gap.
        let mut given = bound.iter().map(|Bound { at, .. }| (at.element, at.is_sampler));
        for element in 0..count {
            if needs_resource && given.next() != Some((element, false)) {
                return Err(slot.unbound(layout, element, caller));
            }
            if needs_sampler && given.next() != Some((element, true)) {
                if needs_resource {
                    return Err(slot.unpaired(layout, element, "sampler", caller));
                }
                return Err(slot.unbound(layout, element, caller));
            }
        }
        Ok(())
    }
}

/// Checks that set number `set` of the layout `own` can be bound with the layout `wanted`.
fn check_same_set(
    own: &PipelineLayout,
    wanted: &PipelineLayout,
    set: u32,
) -> Result<(), BindError> {
    if own.device() != wanted.device() {
        let problem = "belongs to another device".into();
        return Err(BindError::unsuited_set(set, Cause::WrongDevice, problem));
    }
    let index = set as usize;
    if index >= own.sets().len() || index >= wanted.sets().len() {
        let problem = "is not in the pipeline's layout".into();
        return Err(BindError::unsuited_set(set, Cause::WrongSet, problem));
    }
    let own = own.sets()[index].description();
    let wanted = wanted.sets()[index].description();
    if own == wanted {
        return Ok(());
    }
    let problem = format!("was made for another layout: {}", own.difference(wanted));
    Err(BindError::unsuited_set(set, Cause::WrongSet, problem))
}
