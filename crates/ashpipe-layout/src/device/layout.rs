//! Handles to set layouts and pipeline layouts.

use std::cmp::Reverse;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use ash::vk;
use ashpipe_reflect::{Block, EntryPoint, Module, Resource};
use smallvec::SmallVec;

use crate::write::{Slot, Table, are_one_pipeline};
use crate::{
    BindError, DescriptorModel, HeapTable, LayoutDescription, Selector, SetDescription,
    SharedDevice,
};

/// Tells objects apart for good. Vulkan reuses the values of handles, and the heap its addresses.
pub(super) fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(super) struct SetObject {
    pub(super) device: SharedDevice,
    pub(super) raw: vk::DescriptorSetLayout,
    pub(super) description: SetDescription,
    /// The immutable samplers of each binding in turn, unless it is adopted.
    pub(super) samplers: Vec<vk::Sampler>,
    pub(super) heap_table: OnceLock<HeapTable>,
    pub(super) is_adopted: bool,
    pub(super) serial: u64,
}

impl Drop for SetObject {
    fn drop(&mut self) {
        if !self.is_adopted {
            let device = self.device.raw();
            // SAFETY: these are ours or null, and whatever uses them holds this object.
            unsafe {
                device.destroy_descriptor_set_layout(self.raw, None);
                for &sampler in &self.samplers {
                    device.destroy_sampler(sampler, None);
                }
            }
        }
    }
}

/// A shared handle to a `VkDescriptorSetLayout`, from a [`LayoutCache`](crate::LayoutCache). Two
/// handles are equal only if they refer to the same object.
///
/// # Examples
///
/// ```
/// # use ash::vk;
/// # fn f(layout: &ashpipe_layout::PipelineLayout, pool: vk::DescriptorPool) {
/// let set_layouts = [layout.sets()[0].raw()];
/// let info =
///     vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
/// # }
/// ```
#[doc(alias = "VkDescriptorSetLayout")]
#[derive(Clone)]
pub struct SetLayout(pub(super) Arc<SetObject>);

impl SetLayout {
    /// Returns the Vulkan handle, which is null for descriptor heaps.
    #[inline]
    pub fn raw(&self) -> vk::DescriptorSetLayout {
        self.0.raw
    }

    /// Returns the description of the set layout's bindings and flags.
    #[inline]
    pub fn description(&self) -> &SetDescription {
        &self.0.description
    }

    /// Returns the device that the set layout belongs to.
    pub fn device(&self) -> &SharedDevice {
        &self.0.device
    }

    /// Returns whether the set layout was [adopted](crate::LayoutCache::adopt_set_layout), so that
    /// its creator must destroy it.
    pub fn is_adopted(&self) -> bool {
        self.0.is_adopted
    }

    /// Returns the layout of the set's descriptors in the heaps, or `None` if it is not for
    /// descriptor heaps.
    pub fn heap_table(&self) -> Option<&HeapTable> {
        if self.description().model() != DescriptorModel::Heap {
            return None;
        }
        let properties = &self.device().limits().properties().descriptor_heap;
        Some(self.0.heap_table.get_or_init(|| HeapTable::new(self.description(), properties)))
    }

    /// The immutable sampler of an element of the binding at `position`, if it has one.
    pub(crate) fn immutable_sampler(&self, position: usize, element: u32) -> Option<vk::Sampler> {
        let (earlier, rest) = self.description().bindings().split_at(position);
        let binding = &rest[0];
        if let Some(&adopted) = binding.raw_samplers.get(element as usize) {
            return Some(vk::Handle::from_raw(adopted));
        }
        if binding.samplers.is_empty() {
            return None;
        }
        let first: usize = earlier.iter().map(|binding| binding.samplers.len()).sum();
        // One sampler may stand for all.
        Some(self.0.samplers[first + element as usize % binding.samplers.len()])
    }
}

pub(super) struct LayoutObject {
    pub(super) device: SharedDevice,
    pub(super) raw: vk::PipelineLayout,
    pub(super) sets: Vec<SetLayout>,
    pub(super) description: LayoutDescription,
    pub(super) is_adopted: bool,
    pub(super) serial: u64,
}

impl Drop for LayoutObject {
    fn drop(&mut self) {
        if !self.is_adopted {
            // SAFETY: the layout is ours, and whatever uses it holds this object.
            unsafe { self.device.raw().destroy_pipeline_layout(self.raw, None) };
        }
    }
}

/// A shared handle to a `VkPipelineLayout`, with the shaders by whose names its resources are
/// bound. Two handles are equal only if they refer to the same Vulkan object.
///
/// Get one from a [`LayoutCache`](crate::LayoutCache), or from a pipeline.
///
/// # Examples
///
/// ```
/// # use ashpipe_layout::{BindError, PipelineLayout};
/// # fn f(layout: &PipelineLayout) -> Result<(), BindError> {
/// let pool_sizes = layout.description().pool_sizes();
/// let camera_bytes = layout.block("camera")?.size();
/// # Ok(()) }
/// ```
#[doc(alias = "VkPipelineLayout")]
#[derive(Clone)]
pub struct PipelineLayout(Arc<Named>);

/// Equal layouts share one Vulkan object, whatever their shaders call things.
struct Named {
    object: Arc<LayoutObject>,
    entries: Vec<(Module, usize)>,
    /// Made on first use, as those who bind by hand never need it.
    table: OnceLock<Table>,
    serial: u64,
}

impl PipelineLayout {
    pub(super) fn new(object: Arc<LayoutObject>, entries: &[EntryPoint]) -> Self {
        let entries = entries.iter().map(|entry| (entry.module().clone(), entry.index())).collect();
        Self(Arc::new(Named { object, entries, table: OnceLock::new(), serial: next_serial() }))
    }

    /// Returns a handle to the same Vulkan object that binds resources by the names in `entries`.
    ///
    /// # Errors
    ///
    /// Fails as [`LayoutDescription::check`] does: if the layout lacks something that `entries`
    /// use, or breaks a rule of Vulkan's.
    pub fn for_shaders(&self, entries: &[EntryPoint<'_>]) -> Result<Self, crate::LinkError> {
        self.description().check(entries)?;
        Ok(Self::new(self.0.object.clone(), entries))
    }

    /// Returns a handle as [`for_shaders`](Self::for_shaders) does, for shaders that may also use
    /// later sets than this layout has. It knows only the names in its own sets.
    ///
    /// # Errors
    ///
    /// Fails with [`Fault::Unsuited`](crate::Fault::Unsuited) if the layout does not match the push
    /// constants of `entries`, or a resource that they use in one of its sets.
    pub fn for_start_of(&self, entries: &[EntryPoint<'_>]) -> Result<Self, crate::LinkError> {
        self.description().check_as_start(entries)?;
        Ok(Self::new(self.0.object.clone(), entries))
    }

    /// Returns the Vulkan handle, which is null for descriptor heaps.
    #[inline]
    pub fn raw(&self) -> vk::PipelineLayout {
        self.0.object.raw
    }

    /// Returns the description of the layout's sets and push-constant ranges.
    #[inline]
    pub fn description(&self) -> &LayoutDescription {
        &self.0.object.description
    }

    /// Returns the set layouts, from set 0 to the highest.
    #[inline]
    pub fn sets(&self) -> &[SetLayout] {
        &self.0.object.sets
    }

    /// Returns the device that the layout belongs to.
    #[inline]
    pub fn device(&self) -> &SharedDevice {
        &self.0.object.device
    }

    /// Returns whether the layout, or any of its set layouts, was created elsewhere and adopted.
    pub fn is_adopted(&self) -> bool {
        self.0.object.is_adopted || self.sets().iter().any(SetLayout::is_adopted)
    }

    /// Returns whether the layout's shaders use anything in set number `set`, so that a set must be
    /// bound there.
    #[inline]
    pub fn uses_set(&self, set: u32) -> bool {
        self.table().uses_set(set)
    }

    /// Returns the block of a uniform or storage buffer in the layout's shaders, to lay out data
    /// for it.
    ///
    /// Where several stages declare it, this is the longest of their blocks. A
    /// [`BlockData`](crate::BlockData) that is made from it knows the members of them all. In a
    /// layout for a family of pipelines it is the first, as other pipelines may mean another block
    /// by that name.
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] if no shader declares `resource`.
    /// - [`BindError::Ambiguous`] if several bindings have that name.
    /// - [`BindError::NotABlock`] if it is not a uniform or storage buffer.
    pub fn block<'s>(&self, resource: impl Into<Selector<'s>>) -> Result<Block<'_>, BindError> {
        let selector = resource.into();
        let number = self.table().find(&selector)?.map(Slot::number);
        let is_meant = |resource: &Resource| {
            selector.matches(*resource)
                && number.is_none_or(|number| number == (resource.set(), resource.binding()))
        };
        let mut used = SmallVec::<[_; 5]>::new();
        for entry in self.entries() {
            // Of an entry point's aliases, the first is meant.
            let meant = entry.bindings().map(|binding| binding.resource()).find(is_meant);
            if let Some(resource) = meant
                && let Some(block) = resource.block()
            {
                used.push(block);
            }
        }
        if are_one_pipeline(self.entries()) {
            used.sort_by_key(|block| Reverse(block.size()));
        }
        if let Some(block) = used.first() {
            return Ok(block.linked_with(&self.0.entries));
        }
        // A block that no stage uses can still be laid out.
        let mut declared = self.entries().flat_map(|entry| entry.module().resources());
        if let Some(resource) = declared.find(is_meant)
            && let Some(block) = resource.block()
        {
            return Ok(block.linked_with(&self.0.entries));
        }
        Err(BindError::NotABlock(selector.to_string()))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = EntryPoint<'_>> + Clone {
        self.0.entries.iter().filter_map(|(module, index)| module.entry_point(*index))
    }

    #[inline]
    pub(crate) fn table(&self) -> &Table {
        self.0.table.get_or_init(|| Table::new(self))
    }

    /// A number that only the clones of this handle have, and so stands for its shaders too.
    #[doc(hidden)]
    #[inline]
    pub fn shaders_serial(&self) -> u64 {
        self.0.serial
    }

    /// Whether `other` is a clone of this handle, and so for the same shaders too.
    #[inline]
    pub(crate) fn has_same_shaders(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

macro_rules! identity {
    ($handle:ident, $($serial:tt)+) => {
        impl PartialEq for $handle {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.$($serial)+ == other.$($serial)+
            }
        }

        impl Eq for $handle {}

        /// Writes a number that no other object ever has.
        impl Hash for $handle {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.$($serial)+.hash(state);
            }
        }

        impl fmt::Debug for $handle {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.raw()).field(self.description()).finish()
            }
        }
    };
}
identity!(SetLayout, 0.serial);
identity!(PipelineLayout, 0.object.serial);
