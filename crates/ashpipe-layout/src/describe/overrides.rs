//! What an application says about a layout that shaders cannot.

use ash::vk;
use ash::vk::{DescriptorBindingFlags as Flags, DescriptorType as Type};
use ashpipe_reflect::text::nearest;
use ashpipe_reflect::{EntryPoint, Resource};

use super::PushRange;
use super::push::round_up_to_word;
use crate::selector::names;
use crate::{
    BindingDescription, Fault, LayoutDescription, LinkError, MAX_SETS, Placement,
    SamplerDescription, Selector,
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
#[must_use]
pub struct Overrides {
    pub(crate) changes: Vec<(Selector<'static>, Change)>,
    pub(crate) default_count: Option<u32>,
    pub(crate) push_descriptor_set: Option<u32>,
    pub(crate) all_stages: vk::ShaderStageFlags,
    pub(crate) push_ranges: Vec<PushRange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Dynamic,
    Inline,
    Samplers(Vec<SamplerDescription>),
    Count(u32),
    Stages(vk::ShaderStageFlags),
    Flags(Flags),
    Place(Placement),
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

    /// Makes an array a bindless table of `count` slots, whose entries can change while commands
    /// that use the others are running. That is [`count`](Self::count) with Vulkan's
    /// `PARTIALLY_BOUND`, `UPDATE_AFTER_BIND` and `UPDATE_UNUSED_WHILE_PENDING`.
    pub fn table<'a>(self, resource: impl Into<Selector<'a>>, count: u32) -> Self {
        let resource = resource.into();
        let flags =
            Flags::PARTIALLY_BOUND | Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING;
        self.count(&resource, count).change(resource, Change::Flags(flags))
    }

    /// In a layout for [descriptor heaps](crate::DescriptorModel::Heap), takes a resource out of
    /// its set's table, and has shaders find it at `placement`.
    pub fn place<'a>(self, resource: impl Into<Selector<'a>>, placement: Placement) -> Self {
        self.change(resource, Change::Place(placement))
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
        match self {
            Self::Dynamic => make_dynamic(binding)?,
            Self::Inline => make_inline(binding, block_size)?,
            Self::Samplers(samplers) => binding.samplers.clone_from(samplers),
            Self::Count(_) if binding.is_inline() => {
                return Err("is an inline uniform block, which has no count".into());
            }
            Self::Count(count) => binding.count = Some(*count),
            Self::Stages(stages) => binding.stages |= *stages,
            Self::Flags(flags) => binding.flags |= *flags,
            Self::Place(placement) => {
                if let Placement::PushedData(_) = placement {
                    make_inline(binding, block_size)?;
                }
                binding.placement = Some(*placement);
            }
        }
        Ok(())
    }
}

fn make_dynamic(binding: &mut BindingDescription) -> Result<(), String> {
    // A change is applied once for each stage that uses the resource, so it may be made already.
    binding.ty = match binding.ty {
        Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC => Type::UNIFORM_BUFFER_DYNAMIC,
        Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => Type::STORAGE_BUFFER_DYNAMIC,
        ty => return Err(format!("is {ty:?}, which cannot be dynamic")),
    };
    Ok(())
}

fn make_inline(binding: &mut BindingDescription, block_size: u64) -> Result<(), String> {
    if binding.is_inline() {
        return Ok(());
    }
    if binding.ty != Type::UNIFORM_BUFFER || binding.count != Some(1) {
        return Err("is not a single uniform buffer, so it cannot be inline".into());
    }
    // Vulkan takes the block's size in place of a count, so there are no arrays of them.
    binding.ty = Type::INLINE_UNIFORM_BLOCK;
    binding.count = Some(round_up_to_word(block_size));
    Ok(())
}

impl LayoutDescription {
    /// Applies `overrides` to a layout that was merged from `entries`.
    pub fn apply(
        &mut self,
        overrides: &Overrides,
        entries: &[EntryPoint<'_>],
    ) -> Result<(), LinkError> {
        let mut faults = Vec::new();
        for (selector, change) in &overrides.changes {
            if let Err(fault) = check_declared(selector, entries) {
                faults.push(fault);
            }
            self.apply_change(selector, change, entries, &mut faults);
        }
        self.apply_to_every_binding(overrides);
        if let Some(set) = overrides.push_descriptor_set
            && let Err(fault) = self.make_push_descriptor_set(set)
        {
            faults.push(fault);
        }
        for &range in &overrides.push_ranges {
            self.widen_push_constants(range);
        }
        LinkError::check(faults)
    }

    /// Makes `change` to the binding of each used resource that `selector` picks.
    fn apply_change(
        &mut self,
        selector: &Selector,
        change: &Change,
        entries: &[EntryPoint],
        faults: &mut Vec<Fault>,
    ) {
        for resource in used_resources(entries) {
            if !selector.matches(resource) {
                continue;
            }
            let Some(set) = self.sets.get_mut(resource.set() as usize) else { continue };
            let Some(position) = set.position(resource.binding()) else { continue };
            let block_size = largest_block_size(entries, resource.set(), resource.binding());
            if let Err(problem) = change.apply(&mut set.bindings[position], block_size) {
                faults.push(Fault::Layout { item: resource.to_string(), problem });
            }
        }
    }

    fn apply_to_every_binding(&mut self, overrides: &Overrides) {
        for set in &mut self.sets {
            for binding in &mut set.bindings {
                if binding.count.is_none() {
                    binding.count = overrides.default_count;
                }
                // Vulkan lets only the fragment stage see an input attachment.
                if binding.ty != Type::INPUT_ATTACHMENT {
                    binding.stages |= overrides.all_stages;
                }
            }
        }
    }

    fn make_push_descriptor_set(&mut self, set: u32) -> Result<(), Fault> {
        // `set_mut` adds every set before this one, so the number must be bounded first.
        if set >= MAX_SETS {
            return Err(Fault::Layout {
                item: format!("push-descriptor set {set}"),
                problem: format!("is past the limit of {MAX_SETS} sets"),
            });
        }
        self.set_mut(set).flags |= vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        Ok(())
    }
}

/// Checks that `selector` picks a resource of some module of `entries`, whether used or not.
fn check_declared(selector: &Selector, entries: &[EntryPoint]) -> Result<(), Fault> {
    let declared = entries.iter().flat_map(|entry| entry.module().resources());
    if declared.clone().any(|resource| selector.matches(resource)) {
        return Ok(());
    }
    let nearest = match selector.name() {
        Some(name) => nearest(name, declared.flat_map(names)).map(str::to_owned),
        None => None,
    };
    Err(Fault::Undeclared { what: "a resource", selector: selector.to_string(), nearest })
}

fn used_resources<'m>(entries: &[EntryPoint<'m>]) -> impl Iterator<Item = Resource<'m>> {
    entries.iter().flat_map(EntryPoint::bindings).map(|binding| binding.resource())
}

/// The size of the largest block that any of `entries` uses on a binding, or 0 if there is none.
fn largest_block_size(entries: &[EntryPoint], set: u32, binding: u32) -> u64 {
    let mut largest = 0;
    for resource in used_resources(entries) {
        if resource.set() == set
            && resource.binding() == binding
            && let Some(block) = resource.block()
        {
            largest = largest.max(block.size());
        }
    }
    largest
}
