//! Writing the descriptors of a set to the heaps.

use super::refusal::Cause;
use crate::{
    BindError, BindingDescription, DescriptorHeaps, DescriptorModel, DescriptorWrites, HeapBinding,
    HeapBytes,
};

impl<T> DescriptorWrites<T> {
    /// Writes the descriptors of set number `set` to `heaps`, as a [`HeapTable`](crate::HeapTable)
    /// at `start`.
    ///
    /// Resources with a [fixed](crate::Placement::Fixed) placement go to their own offsets instead.
    /// Immutable samplers are written too, and elements that are not bound are left as they are.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unsuited`] if the layout is not for descriptor heaps or belongs to another
    ///   device, a buffer lacks `SHADER_DEVICE_ADDRESS` usage, `start` is misaligned, or the table
    ///   or a descriptor would end outside the heaps.
    /// - [`BindError::Vulkan`] if the driver fails to write a descriptor.
    /// - Any error of [`check_complete`](Self::check_complete).
    ///
    /// # Safety
    ///
    /// Neither the GPU nor another thread is using the bytes that are written.
    #[doc(alias = "vkWriteResourceDescriptorsEXT")]
    #[doc(alias = "vkWriteSamplerDescriptorsEXT")]
    pub unsafe fn write_to_heaps(
        &self,
        set: u32,
        heaps: &DescriptorHeaps,
        start: HeapBytes,
    ) -> Result<(), BindError> {
        self.check_model(set, DescriptorModel::Heap)?;
        self.check_addressable(set)?;
        if heaps.device != *self.layout.device() {
            let problem = "belongs to another device than the heaps".into();
            return Err(BindError::unsuited_set(set, Cause::WrongDevice, problem));
        }
        let layout = &self.layout.sets()[set as usize];
        let table = layout.heap_table().expect("the layout is for heaps");
        heaps.check_table(set, start, table.size())?;

        // All is checked before anything is written.
        let slots = self.layout.table().set(set);
        let place_of = |position: usize, element| {
            locate(&slots[position].layout, &table.bindings()[position], start, element)
        };
        for bound in self.in_set(set) {
            let position = bound.at.slot as usize;
            let size = table.bindings()[position].stride;
            let label = || slots[position].element_label(bound.at.element);
            heaps.check_within(place_of(position, bound.at.element), size, label)?;
        }
        let mut immutable = Vec::new();
        for (position, slot) in slots.iter().enumerate() {
            // One sampler may stand for all.
            let samplers = slot.layout.samplers().iter().cycle();
            for (element, sampler) in (0..slot.layout.descriptors()).zip(samplers) {
                let place = place_of(position, element);
                let size = HeapBytes { resources: 0, ..table.bindings()[position].stride };
                heaps.check_within(place, size, || slot.element_label(element))?;
                immutable.push((place, sampler));
            }
        }

        for bound in self.in_set(set) {
            let place = place_of(bound.at.slot as usize, bound.at.element);
            // SAFETY: it was checked as it was bound, and its place just now. The caller vouches
            // for the bytes.
            unsafe { heaps.write_at(bound.at.kind, place, &bound.descriptor) }?;
        }
        for (place, sampler) in immutable {
            // SAFETY: as above; the sampler was checked with the layout.
            unsafe { heaps.write_sampler(place, &sampler.raw()) }?;
        }
        Ok(())
    }
}

/// Where an element of `binding` is in the heaps, if its set's table is at `table`.
fn locate(
    binding: &BindingDescription,
    place: &HeapBinding,
    table: HeapBytes,
    element: u32,
) -> HeapBytes {
    let base = if binding.placement().is_some() { HeapBytes::default() } else { table };
    let sum = |base: u32, offset, stride: u32| {
        base.saturating_add(offset).saturating_add(stride.saturating_mul(element))
    };
    HeapBytes {
        resources: sum(base.resources, place.offset.resources, place.stride.resources),
        samplers: sum(base.samplers, place.offset.samplers, place.stride.samplers),
    }
}
