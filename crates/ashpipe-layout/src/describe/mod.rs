//! Layouts as plain data, with no device.

mod binding;
mod compatibility;
mod heap;
mod merge;
mod model;
mod overrides;
mod push;
mod sampler;
mod set;
mod suits;

use ash::vk;
use ashpipe_reflect::EntryPoint;

pub use binding::BindingDescription;
pub use compatibility::Compatibility;
pub(crate) use heap::round_up;
pub use heap::{HeapBinding, HeapBytes, HeapTable, Placement};
pub(crate) use merge::merge;
pub use model::DescriptorModel;
#[cfg(feature = "__serde")]
pub(crate) use overrides::Change;
pub use overrides::Overrides;
pub(crate) use push::{DEPTH_BOUNDS_BYTES, PushRange};
pub use sampler::SamplerDescription;
pub use set::SetDescription;
pub(crate) use suits::binding_label;

use crate::{Fault, LinkError, MAX_SETS};

/// The description of a `VkPipelineLayout`: its sets and push-constant ranges, as plain data that
/// needs no device.
///
/// Derive one from shaders with [`link`](crate::link) or [`merge`](Self::merge), or write one with
/// [`new`](Self::new).
///
/// # Examples
///
/// ```
/// use ash::vk;
/// use ashpipe_layout::{BindingDescription, LayoutDescription, SetDescription};
///
/// let stages = vk::ShaderStageFlags::COMPUTE;
/// let buffers = BindingDescription::new(0, vk::DescriptorType::STORAGE_BUFFER, 2, stages);
/// let range = vk::PushConstantRange { stage_flags: stages, offset: 0, size: 16 };
/// let layout = LayoutDescription::new([SetDescription::new([buffers])], &[range]);
/// assert_eq!(layout.push_constant_size(), 16);
/// assert_eq!(layout.pool_sizes()[0].descriptor_count, 2);
/// ```
#[doc(alias = "VkPipelineLayoutCreateInfo")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutDescription {
    pub(crate) sets: Vec<SetDescription>,
    /// Sorted, with each stage in at most one.
    pub(crate) push_ranges: Vec<PushRange>,
    pub(crate) depth_bounds: Option<u32>,
    pub(crate) model: DescriptorModel,
}

impl LayoutDescription {
    /// Creates a layout from its sets, numbered from 0, and its push-constant ranges. It takes the
    /// [`DescriptorModel`] of the first set. Nothing is checked until [`check`](Self::check).
    pub fn new(
        sets: impl IntoIterator<Item = SetDescription>,
        push_constant_ranges: &[vk::PushConstantRange],
    ) -> Self {
        let mut push_ranges: Vec<_> = push_constant_ranges.iter().map(PushRange::from).collect();
        // Layouts that differ only in the order of their ranges must compare equal.
        push_ranges.sort();
        let sets: Vec<_> = sets.into_iter().collect();
        let model = sets.first().map(SetDescription::model).unwrap_or_default();
        Self { sets, push_ranges, depth_bounds: None, model }
    }

    /// Merges the bindings and push constants of any entry points into one layout, such as those of
    /// a whole family of pipelines. Unlike [`link`](crate::link), it does not require that they
    /// form one pipeline.
    ///
    /// # Errors
    ///
    /// Returns a [`LinkError`] with every fault found:
    ///
    /// - [`Fault::BindingConflict`] if one binding is used with types that no descriptor can serve
    ///   together.
    /// - [`Fault::Resource`] if no layout can hold a resource: its set is not below [`MAX_SETS`],
    ///   it is an array of arrays, its kind is unknown, or it is an input attachment outside the
    ///   fragment stage.
    /// - [`Fault::Constants`] if the specialization constants' values make a module invalid.
    pub fn merge(entries: &[EntryPoint<'_>]) -> Result<Self, LinkError> {
        Self::merge_first(entries, u32::MAX)
    }

    /// Merges entry points as [`merge`](Self::merge) does, but takes only the bindings of the first
    /// `sets` sets. The entry points may disagree about later sets.
    ///
    /// # Errors
    ///
    /// Fails as [`merge`](Self::merge) does, except for the bindings of later sets.
    pub fn merge_first(entries: &[EntryPoint<'_>], sets: u32) -> Result<Self, LinkError> {
        let mut faults = Vec::new();
        let layout = merge(entries, sets, &|_, _| false, &mut faults);
        LinkError::check(faults)?;
        Ok(layout)
    }

    /// Removes sets from the end, or appends empty ones, until the layout has `count` sets.
    ///
    /// # Errors
    ///
    /// Fails with [`Fault::Layout`] if `count` is more than [`MAX_SETS`].
    pub fn resize(&mut self, count: u32) -> Result<(), LinkError> {
        if count > MAX_SETS {
            let problem = format!("is past the limit of {MAX_SETS}");
            return Err(Fault::layout(format!("a count of {count} sets"), problem).into());
        }
        self.sets.resize(count as usize, SetDescription::default().with_model(self.model));
        Ok(())
    }

    /// Replaces the layout's first sets, its push-constant ranges and its descriptor model by those
    /// of `start`, and keeps its later sets. Sets that are bound for `start` then stay bound for
    /// this layout.
    pub fn start_with(&mut self, start: &Self) {
        self.set_model(start.model);
        let later = self.sets.split_off(start.sets.len().min(self.sets.len()));
        self.clone_from(start);
        self.sets.extend(later);
    }

    /// Replaces several sets by index, as [`replace_set`](Self::replace_set) does. If one of them
    /// is for descriptor buffers or heaps and the layout is for descriptor sets, the whole layout
    /// takes that model.
    ///
    /// # Errors
    ///
    /// Fails with [`Fault::Layout`] at the first index that is not below [`MAX_SETS`]. Earlier
    /// replacements stay.
    pub fn replace_sets<'s>(
        &mut self,
        sets: impl Iterator<Item = (u32, &'s SetDescription)> + Clone,
    ) -> Result<(), LinkError> {
        for (_, set) in sets.clone() {
            if self.model == DescriptorModel::Sets && set.model != self.model {
                self.set_model(set.model);
            }
        }
        for (index, set) in sets {
            self.replace_set(index, set.clone())?;
        }
        Ok(())
    }

    /// Returns the sets, from 0 to the highest used. A set number that is skipped has an empty set.
    pub fn sets(&self) -> &[SetDescription] {
        &self.sets
    }

    /// Returns the binding with these set and binding numbers, if there is one.
    pub fn binding(&self, set: u32, binding: u32) -> Option<&BindingDescription> {
        self.sets.get(set as usize)?.binding(binding)
    }

    /// Replaces set `index`, and adds empty sets before it as needed.
    ///
    /// # Errors
    ///
    /// Fails with [`Fault::Layout`] if `index` is not below [`MAX_SETS`].
    pub fn replace_set(&mut self, index: u32, set: SetDescription) -> Result<(), LinkError> {
        if index >= MAX_SETS {
            let item = format!("the layout given for set {index}");
            let problem = format!("is past the limit of {MAX_SETS} sets");
            return Err(Fault::layout(item, problem).into());
        }
        *self.set_mut(index) = set;
        Ok(())
    }

    fn set_mut(&mut self, index: u32) -> &mut SetDescription {
        let index = index as usize;
        if index >= self.sets.len() {
            // A set's number is its position in a pipeline layout, so gaps need empty sets.
            self.sets.resize(index + 1, SetDescription::default().with_model(self.model));
        }
        &mut self.sets[index]
    }

    /// Returns every binding with the number of its set, in ascending order.
    pub fn bindings(&self) -> impl Iterator<Item = (u32, &BindingDescription)> + Clone {
        let sets = (0..).zip(&self.sets);
        sets.flat_map(|(index, set)| set.bindings.iter().map(move |binding| (index, binding)))
    }

    /// Returns the `pPoolSizes` of a descriptor pool that can hold one of each set. Push
    /// descriptors, and sets for descriptor buffers or heaps, need no pool and are left out.
    #[doc(alias = "pPoolSizes")]
    pub fn pool_sizes(&self) -> Vec<vk::DescriptorPoolSize> {
        set::pool_sizes(&self.sets)
    }
}
