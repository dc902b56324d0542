//! Layouts as plain data, with no device.

mod binding;
mod compatibility;
mod merge;
mod overrides;
mod push;
mod sampler;
mod set;
mod suits;

use ash::vk;
use ashpipe_reflect::EntryPoint;

pub use binding::BindingDescription;
pub use compatibility::Compatibility;
pub(crate) use merge::merge;
#[cfg(feature = "__serde")]
pub(crate) use overrides::Change;
pub use overrides::Overrides;
pub(crate) use push::{DEPTH_BOUNDS_BYTES, PushRange};
pub use sampler::SamplerDescription;
pub use set::SetDescription;

use crate::{Fault, LinkError, MAX_SETS};

/// What a `VkPipelineLayout` is made of: sets, and push-constant ranges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutDescription {
    pub(crate) sets: Vec<SetDescription>,
    /// Sorted, with each stage in at most one.
    pub(crate) push_ranges: Vec<PushRange>,
    pub(crate) depth_bounds: Option<u32>,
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
        Self { sets: sets.into_iter().collect(), push_ranges, depth_bounds: None }
    }

    /// Merges the bindings and push constants of any entry points, such as those of a whole family
    /// of pipelines. Unlike [`link`](crate::link) it does not ask that they form one pipeline.
    pub fn merge(entries: &[EntryPoint<'_>]) -> Result<Self, LinkError> {
        let mut faults = Vec::new();
        let layout = merge(entries, &|_, _| false, &mut faults);
        LinkError::check(faults)?;
        Ok(layout)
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
            self.sets.resize_with(index + 1, SetDescription::default);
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
