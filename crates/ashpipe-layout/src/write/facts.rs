//! What a recorder must know of a layout's bindings, to order commands without visiting every
//! descriptor. It is shared with `ashpipe` alone.

use ash::vk;
use ashpipe_reflect::{Access, DescriptorKind as Kind};

use super::slot::Slot;
use crate::{BindError, BindingDescription, PipelineLayout, Selector};

/// One binding, or one kind of a mutable binding, as a layout's shaders use it.
#[derive(Clone, Copy)]
pub struct BindingFacts<'a>(&'a Slot);

impl<'a> BindingFacts<'a> {
    /// The number of its set.
    pub fn set(self) -> u32 {
        self.0.set
    }

    /// Its position among the bindings of its set.
    pub fn position(self) -> u32 {
        self.0.position
    }

    /// What the layout says of it.
    pub fn description(self) -> &'a BindingDescription {
        &self.0.layout
    }

    /// How messages name it.
    pub fn label(self) -> &'a str {
        &self.0.label
    }

    /// The stages that use it.
    #[inline]
    pub fn stages(self) -> vk::ShaderStageFlags {
        self.0.stages
    }

    /// All that they do to any of its elements.
    #[inline]
    pub fn any_access(self) -> Access {
        self.0.any_access
    }

    /// All that they do to this element.
    #[inline]
    pub fn access_at(self, element: u32) -> Access {
        self.0.access_at(element)
    }

    /// Which of the set's dynamic offsets moves this element.
    #[inline]
    pub fn dynamic_index(self, element: u32) -> Option<u32> {
        Some(self.0.first_dynamic? + element)
    }

    /// The same binding, for its descriptors of this `kind`.
    #[inline]
    pub fn of_kind(self, kind: Kind) -> Self {
        Self(self.0.variant(kind))
    }

    /// The elements that they pick by a constant index.
    #[inline]
    pub fn picked(self) -> impl Iterator<Item = u32> {
        self.0.picked()
    }
}

impl PipelineLayout {
    /// The binding that `resource` picks, or `None` for one that is declared but not used.
    #[doc(hidden)]
    pub fn find_binding(&self, resource: &Selector) -> Result<Option<BindingFacts<'_>>, BindError> {
        Ok(self.table().find(resource)?.map(BindingFacts))
    }

    /// The binding at `position` of `set`.
    #[doc(hidden)]
    #[inline]
    pub fn binding_facts(&self, set: u32, position: u32) -> BindingFacts<'_> {
        BindingFacts(&self.table().set(set)[position as usize])
    }
}
