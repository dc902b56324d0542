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

/// A `VkDescriptorSetLayout`. Equal only to handles of the same object.
#[derive(Clone)]
pub struct SetLayout(pub(super) Arc<SetObject>);

impl SetLayout {
    /// The Vulkan handle, which is null for descriptor heaps.
    #[inline]
    pub fn raw(&self) -> vk::DescriptorSetLayout {
        self.0.raw
    }

    /// What it is made of.
    #[inline]
    pub fn description(&self) -> &SetDescription {
        &self.0.description
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &SharedDevice {
        &self.0.device
    }

    /// Whether someone else created it, and will destroy it.
    pub fn is_adopted(&self) -> bool {
        self.0.is_adopted
    }

    /// How its descriptors lie in the heaps, if it is for those.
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

/// A `VkPipelineLayout`, with the shaders by whose names its resources are bound. Equal only to
/// handles of the same Vulkan object.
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

    /// The same Vulkan object, for other shaders. Fails if it does not serve all that they use.
    pub fn for_shaders(&self, entries: &[EntryPoint<'_>]) -> Result<Self, crate::LinkError> {
        self.description().check(entries)?;
        Ok(Self::new(self.0.object.clone(), entries))
    }

    /// Like [`for_shaders`](Self::for_shaders), for shaders that may use later sets than its own.
    /// It knows only the names in its own.
    pub fn for_start_of(&self, entries: &[EntryPoint<'_>]) -> Result<Self, crate::LinkError> {
        self.description().check_as_start(entries)?;
        Ok(Self::new(self.0.object.clone(), entries))
    }

    /// The Vulkan handle, which is null for descriptor heaps.
    #[inline]
    pub fn raw(&self) -> vk::PipelineLayout {
        self.0.object.raw
    }

    /// What it is made of.
    #[inline]
    pub fn description(&self) -> &LayoutDescription {
        &self.0.object.description
    }

    /// The layouts of its sets, from 0 to the highest.
    #[inline]
    pub fn sets(&self) -> &[SetLayout] {
        &self.0.object.sets
    }

    /// The device that it belongs to.
    #[inline]
    pub fn device(&self) -> &SharedDevice {
        &self.0.object.device
    }

    /// Whether someone else created it or one of its sets.
    pub fn is_adopted(&self) -> bool {
        self.0.object.is_adopted || self.sets().iter().any(SetLayout::is_adopted)
    }

    /// Whether its shaders use anything in set number `set`, so that one must be bound there.
    #[inline]
    pub fn uses_set(&self, set: u32) -> bool {
        self.table().uses_set(set)
    }

    /// The block of a uniform or storage buffer that its shaders use, to lay out data for it.
    ///
    /// Where several stages declare it, this is the longest of their blocks. A
    /// [`BlockData`](crate::BlockData) that is made from it knows the members of them all. In a
    /// family's layout it is the first, as other pipelines may mean another block by that name.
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
