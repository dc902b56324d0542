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

/// What a `VkPipelineLayout` is made of: sets, and push-constant ranges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutDescription {
    pub(crate) sets: Vec<SetDescription>,
    /// Sorted, with each stage in at most one.
    pub(crate) push_ranges: Vec<PushRange>,
    pub(crate) depth_bounds: Option<u32>,
    pub(crate) model: DescriptorModel,
}

impl LayoutDescription {
    /// A layout of your own.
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

    /// Merges the bindings and push constants of any entry points, such as those of a whole family
    /// of pipelines. Unlike [`link`](crate::link) it does not ask that they form one pipeline.
    pub fn merge(entries: &[EntryPoint<'_>]) -> Result<Self, LinkError> {
        Self::merge_first(entries, u32::MAX)
    }

    /// Like [`merge`](Self::merge), but of the bindings only those in the first `sets` sets. The
    /// entry points may disagree about the rest.
    pub fn merge_first(entries: &[EntryPoint<'_>], sets: u32) -> Result<Self, LinkError> {
        let mut faults = Vec::new();
        let layout = merge(entries, sets, &|_, _| false, &mut faults);
        LinkError::check(faults)?;
        Ok(layout)
    }

    /// Drops sets from the end, or adds empty ones, until there are `count`. Fails if that is more
    /// than [`MAX_SETS`].
    pub fn resize(&mut self, count: u32) -> Result<(), LinkError> {
        if count > MAX_SETS {
            let problem = format!("is past the limit of {MAX_SETS}");
            return Err(Fault::Layout { item: format!("a count of {count} sets"), problem }.into());
        }
        self.sets.resize(count as usize, SetDescription::default().with_model(self.model));
        Ok(())
    }

    /// Takes the sets, the push constants and the model of `start`, and keeps only the sets that
    /// come after those. What is bound for `start` then stays bound for this layout.
    pub fn start_with(&mut self, start: &Self) {
        self.set_model(start.model);
        let later = self.sets.split_off(start.sets.len().min(self.sets.len()));
        self.clone_from(start);
        self.sets.extend(later);
    }

    /// [Replaces](Self::replace_set) each of these sets. If one is for descriptor buffers or heaps
    /// and the layout is still for sets, the other sets follow it.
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

    /// The sets from 0 to the highest used. Gaps are empty sets.
    pub fn sets(&self) -> &[SetDescription] {
        &self.sets
    }

    /// The binding with these numbers.
    pub fn binding(&self, set: u32, binding: u32) -> Option<&BindingDescription> {
        self.sets.get(set as usize)?.binding(binding)
    }

    /// Replaces set `index`, adding empty sets before it as needed. Fails unless `index` is below
    /// [`MAX_SETS`].
    pub fn replace_set(&mut self, index: u32, set: SetDescription) -> Result<(), LinkError> {
        if index >= MAX_SETS {
            let item = format!("the layout given for set {index}");
            let problem = format!("is past the limit of {MAX_SETS} sets");
            return Err(Fault::Layout { item, problem }.into());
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

    /// Every binding with its set, ascending.
    pub fn bindings(&self) -> impl Iterator<Item = (u32, &BindingDescription)> + Clone {
        let sets = (0..).zip(&self.sets);
        sets.flat_map(|(index, set)| set.bindings.iter().map(move |binding| (index, binding)))
    }

    /// What a descriptor pool needs for one of each set.
    pub fn pool_sizes(&self) -> Vec<vk::DescriptorPoolSize> {
        set::pool_sizes(&self.sets)
    }
}
