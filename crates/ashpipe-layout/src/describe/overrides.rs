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

/// Changes to a derived layout that shaders cannot express, such as dynamic offsets, binding flags
/// and the counts of runtime arrays.
///
/// A resource is selected by name or by `(set, binding)`. When the overrides are
/// [applied](LayoutDescription::apply), one that is declared but not used is ignored, and one that
/// is not declared is an error.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{Overrides, SamplerDescription};
///
/// let overrides = Overrides::new()
///     .dynamic("object")
///     .immutable_samplers("albedo", [SamplerDescription::linear()])
///     .count((1, 0), 4096)
///     .partially_bound((1, 0));
/// assert_ne!(overrides, Overrides::new());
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
    /// Creates overrides that change nothing.
    pub fn new() -> Self {
        Self::default()
    }

    fn change<'a>(mut self, resource: impl Into<Selector<'a>>, change: Change) -> Self {
        self.changes.push((resource.into().into_owned(), change));
        self
    }

    /// Sets a buffer's `descriptorType` to `UNIFORM_BUFFER_DYNAMIC` or `STORAGE_BUFFER_DYNAMIC`, so
    /// that it takes a dynamic offset. Buffers are not dynamic by default.
    #[doc(alias = "descriptorType")]
    #[doc(alias = "UNIFORM_BUFFER_DYNAMIC")]
    #[doc(alias = "STORAGE_BUFFER_DYNAMIC")]
    pub fn dynamic<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Dynamic)
    }

    /// Sets a uniform block's `descriptorType` to `INLINE_UNIFORM_BLOCK`, so that its bytes are
    /// stored in the descriptor set. It must not be an array. By default it is a uniform buffer.
    #[doc(alias("descriptorType", "INLINE_UNIFORM_BLOCK"))]
    pub fn inline<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Inline)
    }

    /// Sets a binding's `pImmutableSamplers`: one sampler for all its descriptors, or one for each.
    /// There are none by default.
    #[doc(alias = "pImmutableSamplers")]
    pub fn immutable_samplers<'a>(
        self,
        resource: impl Into<Selector<'a>>,
        samplers: impl IntoIterator<Item = SamplerDescription>,
    ) -> Self {
        self.change(resource, Change::Samplers(samplers.into_iter().collect()))
    }

    /// Sets a binding's `descriptorCount`, to size a runtime array or to give a fixed array spare
    /// descriptors. The default is the length that the shaders declare, or
    /// [`default_count`](Self::default_count) for a runtime array.
    #[doc(alias = "descriptorCount")]
    pub fn count<'a>(self, resource: impl Into<Selector<'a>>, count: u32) -> Self {
        self.change(resource, Change::Count(count))
    }

    /// Sets the `descriptorCount` of every runtime array that is not given its own. There is no
    /// default: a layout with a runtime array that has no count is refused.
    #[doc(alias = "descriptorCount")]
    pub fn default_count(self, count: u32) -> Self {
        Self { default_count: Some(count), ..self }
    }

    /// Sets a binding's `PARTIALLY_BOUND` flag: descriptors that the shader does not access may
    /// stay unbound. Off by default, except on mutable bindings.
    #[doc(alias = "PARTIALLY_BOUND")]
    pub fn partially_bound<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Flags(Flags::PARTIALLY_BOUND))
    }

    /// Sets the `VARIABLE_DESCRIPTOR_COUNT` flag, which only a set's last binding may have. Its
    /// count becomes an upper bound, and each set is allocated with as many descriptors as are
    /// bound. Off by default.
    #[doc(alias = "VARIABLE_DESCRIPTOR_COUNT")]
    pub fn variable_count<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Flags(Flags::VARIABLE_DESCRIPTOR_COUNT))
    }

    /// Sets a binding's `UPDATE_AFTER_BIND` flag: its descriptors may be written after their set is
    /// bound, and fall under the far higher limits for such sets. Off by default.
    #[doc(alias = "UPDATE_AFTER_BIND")]
    pub fn update_after_bind<'a>(self, resource: impl Into<Selector<'a>>) -> Self {
        self.change(resource, Change::Flags(Flags::UPDATE_AFTER_BIND))
    }

    /// Makes an array a bindless table of `count` descriptors, any of which can change while
    /// commands that use the others are running.
    ///
    /// This sets [`count`](Self::count) and the flags `PARTIALLY_BOUND`, `UPDATE_AFTER_BIND` and
    /// `UPDATE_UNUSED_WHILE_PENDING`. No array is such a table by default.
    #[doc(alias("bindless", "UPDATE_UNUSED_WHILE_PENDING"))]
    pub fn table<'a>(self, resource: impl Into<Selector<'a>>, count: u32) -> Self {
        let resource = resource.into();
        let flags =
            Flags::PARTIALLY_BOUND | Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING;
        self.count(&resource, count).change(resource, Change::Flags(flags))
    }

    /// Sets where shaders find a resource, in a layout for [descriptor
    /// heaps](crate::DescriptorModel::Heap). By default it is in its set's
    /// [`HeapTable`](crate::HeapTable).
    pub fn place<'a>(self, resource: impl Into<Selector<'a>>, placement: Placement) -> Self {
        self.change(resource, Change::Place(placement))
    }

    /// Adds `stages` to a binding's `stageFlags`. By default those are the stages that use it.
    #[doc(alias = "stageFlags")]
    pub fn stages<'a>(
        self,
        resource: impl Into<Selector<'a>>,
        stages: vk::ShaderStageFlags,
    ) -> Self {
        self.change(resource, Change::Stages(stages))
    }

    /// Adds `stages` to the `stageFlags` of every binding except input attachments. By default a
    /// binding has only the stages that use it.
    #[doc(alias = "stageFlags")]
    pub fn all_stages(self, stages: vk::ShaderStageFlags) -> Self {
        Self { all_stages: self.all_stages | stages, ..self }
    }

    /// Sets the `PUSH_DESCRIPTOR_KHR` flag of a set, whose descriptors are then pushed instead of
    /// allocated. A layout can have one such set, so a later call replaces an earlier one. By
    /// default it has none.
    #[doc(alias = "PUSH_DESCRIPTOR_KHR")]
    pub fn push_descriptors(self, set: u32) -> Self {
        Self { push_descriptor_set: Some(set), ..self }
    }

    /// Widens the push-constant ranges of `stages` to cover `bytes`, rounded outward to multiples
    /// of 4. By default each stage's range covers just the block that it uses.
    ///
    /// Layouts can share a bound set only if their push-constant ranges are the same.
    #[doc(alias = "pPushConstantRanges")]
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
    /// Applies `overrides` to this layout, which was merged from `entries`.
    ///
    /// # Errors
    ///
    /// Returns a [`LinkError`] with every fault found. The other overrides are still applied.
    ///
    /// - [`Fault::Undeclared`] if no module of `entries` declares a selected resource.
    /// - [`Fault::Layout`] if a binding cannot be made dynamic or inline, an inline uniform block
    ///   is given a count, or the push-descriptor set is not below [`MAX_SETS`].
    ///
    /// Vulkan's other rules are left to [`check`](Self::check).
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
                faults.push(Fault::layout_of(resource, problem));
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
            return Err(Fault::layout(
                format!("push-descriptor set {set}"),
                format!("is past the limit of {MAX_SETS} sets"),
            ));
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
