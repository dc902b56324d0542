//! Descriptor sets whose arrays change while commands use them.

mod entries;
mod leases;

use std::fmt;
use std::sync::Arc;

use ash::vk::DescriptorBindingFlags as Flags;
use ashpipe_layout::{DescriptorWrites, Selector};

pub(crate) use self::entries::Table;
use self::entries::{Entry, Place, Slots};
pub(crate) use self::leases::TableLease;
use super::{KeptSet, Storage};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{ensure, given_earlier, misuse};
use crate::{Bind, Binder, DescriptorSetBuilder, Device, Result};

/// What a binding needs for its entries to change. `Overrides::table` gives it these.
const FLAGS: Flags = Flags::from_raw(
    Flags::PARTIALLY_BOUND.as_raw()
        | Flags::UPDATE_AFTER_BIND.as_raw()
        | Flags::UPDATE_UNUSED_WHILE_PENDING.as_raw(),
);

/// A bindless table: a descriptor set whose arrays gain and lose entries while frames are in
/// flight. Clones share it, and any thread may change it.
///
/// A command may read the entries that the table had when it was recorded, and finds them as they
/// were then. Neither changing the table nor using it costs more as it grows, except that shaders
/// which can write to an array count as writing each of its entries.
///
/// What is in it can still be written, and is ordered before its next use. A pass may even draw to
/// an entry while its draws use the table, so long as they do not read that entry.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, Image, Overrides, PipelineBuilder, Shader};
/// # fn stream(device: &Device, shader: &Shader, small: &Image, large: &Image) -> ashpipe::Result {
/// let overrides = Overrides::new().table("textures", 100_000);
/// let pipeline = PipelineBuilder::from_spirv(device, shader).overrides(overrides).build()?;
/// let table = device.descriptor_set(pipeline.layout(), 0).build_table()?;
///
/// let index = table.add("textures", small)?;
/// device.submit(|cmd| cmd.compute(&pipeline).table(&table).push("index", index).dispatch([1; 3]))?;
/// table.replace("textures", index, large)?;
/// table.remove("textures", index)?;
/// # Ok(()) }
/// ```
#[doc(alias = "bindless")]
#[derive(Clone)]
pub struct DescriptorTable {
    pub(crate) kept: Arc<KeptSet>,
    device: Device,
}

impl DescriptorSetBuilder {
    /// Builds a [`DescriptorTable`], whose [table](crate::Overrides::table) arrays can change. What
    /// has been bound so far never changes, and entries are added after it.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongSet`] if the set has no such array. It also fails as
    /// [`build`](Self::build) does.
    pub fn build_table(mut self) -> Result<DescriptorTable> {
        let layout = self.finish()?;
        let Self { device, index, writes, .. } = self;
        let mut variable_count = writes.variable_count(index);
        let mut all_slots = Vec::new();
        for (position, binding) in (0..).zip(layout.description().bindings()) {
            if !binding.flags().contains(FLAGS) {
                continue;
            }
            let count = binding.count().fixed().unwrap_or(0);
            if binding.flags().contains(Flags::VARIABLE_DESCRIPTOR_COUNT) {
                variable_count = Some(count);
            }
            let last_fixed = writes.usages_at(writes.layout(), index, position).last();
            let first = last_fixed.map_or(0, |usage| usage.element + 1);
            all_slots.push(Slots::new(position, first..count));
        }
        ensure!(
            !all_slots.is_empty(),
            WrongSet,
            "set {index} has no array that can change; see `Overrides::table`"
        );

        let table = Table::new(layout, variable_count, all_slots);
        table.lock().add_copy(&device, index, &writes)?;
        let kept = KeptSet::new(index, writes, Storage::Table(Box::new(table)));
        Ok(DescriptorTable { kept, device })
    }
}

impl DescriptorTable {
    /// Puts `value` in a free slot of the array `resource`, and returns the index that shaders find
    /// it at.
    ///
    /// If only the slots of removed entries are left, this waits for the GPU to be done with one.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::TableFull`] if no slot is free, even then.
    /// - [`ErrorCode::UnknownName`] if the shaders use no such resource.
    /// - [`ErrorCode::WrongSet`] if it is not a table array of this set.
    /// - [`ErrorCode::InvalidArgument`] if `value` is not exactly one element.
    ///
    /// `value` is checked as in a [`Call`](crate::Call#errors). It can also fail [as the device
    /// can](crate::Device#errors).
    pub fn add<'s>(&self, resource: impl Into<Selector<'s>>, value: impl Bind) -> Result<u32> {
        let resource = resource.into();
        let array = self.array(&resource)?;
        let table = self.kept.table();
        let take_slot = || Ok(table.lock().take_slot(table, array));
        let Some(element) = self.device.queue().wait_until(take_slot)? else {
            return Err(misuse!(
                TableFull,
                "the table has no free slot for the resource {resource}; `remove` an entry, or \
                 give `Overrides::table` a larger count"
            ));
        };
        // Binding runs the user's code, so the table is not locked meanwhile.
        let place = Place { array, element };
        let entry = self
            .entry(&resource, element, &value)
            .inspect_err(|_| table.lock().give_back(place))?;
        table.lock().add(&self.kept, place, entry);
        Ok(element)
    }

    /// Replaces the entry at `index` with `value`, for the commands that are recorded after this.
    ///
    /// Earlier commands keep the old entry, so the table then keeps its descriptors twice or more.
    /// One recording can use it in 16 such states.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if no entry was added at `index`. `resource` and `value` are
    /// checked as in [`add`](Self::add).
    pub fn replace<'s>(
        &self,
        resource: impl Into<Selector<'s>>,
        index: u32,
        value: impl Bind,
    ) -> Result {
        let resource = resource.into();
        let array = self.array(&resource)?;
        let entry = self.entry(&resource, index, &value)?;
        self.change(&resource, Place { array, element: index }, Some(entry))
    }

    /// Removes the entry at `index`. It stays alive, and its slot stays taken, until the commands
    /// that have been recorded with the table so far are done.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::OutOfRange`] if no entry was added at `index`. `resource` is checked as in
    /// [`add`](Self::add).
    pub fn remove<'s>(&self, resource: impl Into<Selector<'s>>, index: u32) -> Result {
        let resource = resource.into();
        let array = self.array(&resource)?;
        self.change(&resource, Place { array, element: index }, None)
    }

    fn change(&self, resource: &Selector, place: Place, new: Option<Entry>) -> Result {
        let has_entry = self.kept.table().lock().replace(&self.kept, place, new);
        ensure!(
            has_entry,
            OutOfRange,
            "the resource {resource} has no entry {} that was added to the table",
            place.element
        );
        Ok(())
    }

    /// Which of the table's arrays `resource` is.
    fn array(&self, resource: &Selector) -> Result<usize> {
        let set = self.kept.index;
        let Some(binding) = self.kept.writes.layout().find_binding(resource)? else {
            return Err(misuse!(
                UnknownName,
                "the resource {resource} is not used by the layout's shaders"
            ));
        };
        ensure!(
            binding.set() == set,
            WrongSet,
            "the resource {resource} is in set {}, not in set {set}",
            binding.set()
        );
        match self.kept.table().array_at(binding.position()) {
            Some(array) => Ok(array),
            None => Err(misuse!(
                WrongSet,
                "the resource {resource} cannot change; see `Overrides::table`"
            )),
        }
    }

    /// Checks `value` as element `index` of `resource`.
    fn entry(&self, resource: &Selector, index: u32, value: &impl Bind) -> Result<Entry> {
        let set = self.kept.index;
        let layout = self.kept.writes.layout();
        let mut writes = DescriptorWrites::new(layout);
        value.bind(Binder {
            device: &self.device,
            writes: &mut writes,
            resource,
            element: index,
            kind: None,
            record: None,
        })?;
        let is_one =
            writes.has_any(set) && writes.usages(layout, set).all(|usage| usage.element == index);
        ensure!(
            is_one,
            InvalidArgument,
            "an entry of the resource {resource} is one element, not several or none"
        );
        if let Err(error) = writes.check_part_for(layout, set) {
            return Err(given_earlier(|_, _, _| &writes, None, error.into()));
        }
        Ok(Entry::new(writes))
    }
}

impl fmt::Debug for DescriptorTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DescriptorTable").field("index", &self.kept.index).finish_non_exhaustive()
    }
}
