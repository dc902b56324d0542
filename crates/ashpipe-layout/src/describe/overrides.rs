//! What an application says about a layout that shaders cannot.

use ash::vk;
use ash::vk::{DescriptorBindingFlags as Flags, DescriptorType as Type};
use ashpipe_reflect::text::nearest;
use ashpipe_reflect::{EntryPoint, Resource};

use super::PushRange;
#[cfg(feature = "__serde")]
use crate::plain::raw;
use crate::selector::names;
use crate::{
    BindingDescription, Fault, LayoutDescription, LinkError, MAX_SETS, SamplerDescription, Selector,
};

/// Choices about a layout that shaders do not state.
///
/// A resource is picked by name or by `(set, binding)`. One that is declared but not used is
/// passed over, and one that is not declared is an error.
///
/// ```
/// use ashpipe_layout::{Overrides, SamplerDescription};
///
/// let overrides = Overrides::new()
///     .dynamic("object")
///     .immutable_samplers("albedo", [SamplerDescription::linear()])
///     .count((1, 0), 4096)
///     .partially_bound((1, 0));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[must_use]
pub struct Overrides {
    changes: Vec<(Selector<'static>, Change)>,
    default_count: Option<u32>,
    push_descriptor_set: Option<u32>,
    #[cfg_attr(feature = "__serde", serde(with = "raw"))]
    all_stages: vk::ShaderStageFlags,
    push_ranges: Vec<PushRange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
enum Change {
    Dynamic,
    Inline,
    Samplers(Vec<SamplerDescription>),
    Count(u32),
    Stages(#[cfg_attr(feature = "__serde", serde(with = "raw"))] vk::ShaderStageFlags),
    Flags(#[cfg_attr(feature = "__serde", serde(with = "raw"))] Flags),
}

impl Overrides {
    /// No overrides.
    pub fn new() -> Self {
        Self::default()
    }

    fn change<'a>(mut self, resource: impl Into<Selector<'a>>, change: Change) -> Self {
        self.changes.push((resource.into().into_owned(), change));
        self
    }

    /// Gives a uniform or storage buffer a dynamic offset.
    pub fn dynamic<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Dynamic)
    }

    /// Keeps a uniform block's bytes in the descriptor set itself.
    pub fn inline<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Inline)
    }

    /// Makes samplers part of the layout: one for all of a binding's descriptors, or one for each.
    pub fn immutable_samplers<'a>(
        self,
        resource: impl Into<Selector<'a>>,
        samplers: impl IntoIterator<Item = SamplerDescription>,
    ) -> Self {
        self.change(resource, Change::Samplers(samplers.into_iter().collect()))
    }

    /// Sets how many descriptors a runtime array has, or gives a fixed array spare ones.
    pub fn count<'a>(self, resource: impl Into<Selector<'a>>, count: u32) -> Self {
        self.change(resource, Change::Count(count))
    }

    /// Sets the count of every runtime array that is not given one of its own.
    pub fn default_count(self, count: u32) -> Self {
        Self { default_count: Some(count), ..self }
    }

    /// Lets descriptors that the shader does not reach stay unbound.
    pub fn partially_bound<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Flags(Flags::PARTIALLY_BOUND))
    }

    /// Makes the count of a set's last binding an upper bound: each set has as many as are bound.
    pub fn variable_count<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Flags(Flags::VARIABLE_DESCRIPTOR_COUNT))
    }

    /// Lets descriptors be written after their set is bound, and puts them under the far higher
    /// limits for such sets.
    pub fn update_after_bind<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Flags(Flags::UPDATE_AFTER_BIND))
    }

    /// Lets these stages see a resource too.
    pub fn stages<'a>(
        self,
        resource: impl Into<Selector<'a>>,
        stages: vk::ShaderStageFlags,
    ) -> Self {
        self.change(resource, Change::Stages(stages))
    }

    /// Lets these stages see every resource, input attachments aside.
    pub fn all_stages(self, stages: vk::ShaderStageFlags) -> Self {
        Self { all_stages: self.all_stages | stages, ..self }
    }

    /// Has the descriptors of this set pushed instead of allocated. A layout can have one such set.
    pub fn push_descriptors(self, set: u32) -> Self {
        Self { push_descriptor_set: Some(set), ..self }
    }

    /// Widens the push constants of `stages` to cover `bytes`. Layouts can only share a bound set
    /// if their push-constant ranges are the same.
    pub fn push_constants(
        mut self,
        stages: vk::ShaderStageFlags,
        bytes: std::ops::Range<u32>,
    ) -> Self {
        self.push_ranges.push(PushRange::covering(stages, bytes.start.into()..bytes.end.into()));
        self
    }
}

impl Change {
    /// `block_size` is that of the largest block on the binding.
    fn apply(&self, binding: &mut BindingDescription, block_size: u64) -> Result<(), String> {
        match (self, binding.ty) {
            (Self::Dynamic, _) if binding.is_dynamic() => {}
            (Self::Dynamic, Type::UNIFORM_BUFFER) => binding.ty = Type::UNIFORM_BUFFER_DYNAMIC,
            (Self::Dynamic, Type::STORAGE_BUFFER) => binding.ty = Type::STORAGE_BUFFER_DYNAMIC,
            (Self::Dynamic, ty) => return Err(format!("is {ty:?}, which cannot be dynamic")),
            (Self::Inline, Type::INLINE_UNIFORM_BLOCK) => {}
            (Self::Inline, Type::UNIFORM_BUFFER) if binding.count == Some(1) => {
                binding.ty = Type::INLINE_UNIFORM_BLOCK;
                binding.count =
                    Some(u32::try_from(block_size.saturating_add(3)).unwrap_or(u32::MAX) & !3);
            }
            (Self::Inline, _) => {
                return Err("is not a single uniform buffer, so it cannot be inline".into());
            }
            (Self::Samplers(samplers), _) => binding.samplers.clone_from(samplers),
            (Self::Count(_), Type::INLINE_UNIFORM_BLOCK) => {
                return Err("is an inline uniform block, which has no count".into());
            }
            (Self::Count(count), _) => binding.count = Some(*count),
            (Self::Stages(stages), _) => binding.stages |= *stages,
            (Self::Flags(flags), _) => binding.flags |= *flags,
        }
        Ok(())
    }
}

impl LayoutDescription {
    /// Applies `overrides` to a layout that was merged from `entries`.
    pub fn apply(
        &mut self,
        overrides: &Overrides,
        entries: &[EntryPoint<'_>],
    ) -> Result<(), LinkError> {
        let mut faults = Vec::new();
        let used = entries.iter().flat_map(EntryPoint::bindings).map(|binding| binding.resource());
        let declared = entries.iter().flat_map(|entry| entry.module().resources());
        let number = |resource: &Resource| (resource.set(), resource.binding());

        for (selector, change) in &overrides.changes {
            if !declared.clone().any(|resource| selector.matches(resource)) {
                let close = selector
                    .name()
                    .and_then(|name| nearest(name, declared.clone().flat_map(names)));
                let (selector, nearest) = (selector.to_string(), close.map(str::to_owned));
                faults.push(Fault::Undeclared { what: "a resource", selector, nearest });
            }
            for resource in used.clone().filter(|&resource| selector.matches(resource)) {
                let Some(set) = self.sets.get_mut(resource.set() as usize) else { continue };
                let Some(position) = set.position(resource.binding()) else { continue };
                let aliases = used.clone().filter(|alias| number(alias) == number(&resource));
                let block_size = aliases.filter_map(|alias| Some(alias.block()?.size())).max();
                if let Err(problem) =
                    change.apply(&mut set.bindings[position], block_size.unwrap_or(0))
                {
                    faults.push(Fault::Layout { item: resource.to_string(), problem });
                }
            }
        }

        for binding in self.sets.iter_mut().flat_map(|set| &mut set.bindings) {
            binding.count = binding.count.or(overrides.default_count);
            if binding.ty != Type::INPUT_ATTACHMENT {
                binding.stages |= overrides.all_stages;
            }
        }
        match overrides.push_descriptor_set {
            Some(set @ MAX_SETS..) => faults.push(Fault::Layout {
                item: format!("push-descriptor set {set}"),
                problem: format!("is past the limit of {MAX_SETS} sets"),
            }),
            Some(set) => {
                self.set_mut(set).flags |= vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR
            }
            None => {}
        }
        overrides.push_ranges.iter().for_each(|&range| self.widen_push_constants(range));
        LinkError::check(faults)
    }
}
