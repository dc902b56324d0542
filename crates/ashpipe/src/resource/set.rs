//! Descriptor sets that are written once and kept.

use std::fmt;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{
    Caller, DescriptorModel, DescriptorWrites, PipelineLayout, Selector, SetLayout,
};
use ashpipe_reflect::DescriptorKind;
use foldhash::HashSet;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::group::{Group, Member};
use super::kept_pools::PooledSet;
use super::{Held, Part, Table};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{ensure, given_earlier, misuse};
use crate::{Bind, Binder, Device, Error, Result};

/// A binding with more parts than this is read as a [`Group`].
const LARGEST_UNGROUPED: usize = 16;

/// A set remembers that it suits at most this many pipelines.
const MOST_SUITED: usize = 4096;

/// Where a kept set's descriptors are.
pub(crate) enum Storage {
    Fixed(PooledSet),
    Table(Box<Table>),
}

/// The descriptors of one kind in a large array.
pub(crate) struct Array {
    /// That of its binding in the set.
    pub(crate) position: u32,
    pub(crate) kind: DescriptorKind,
    pub(crate) group: Arc<Group>,
}

/// What the clones of a [`DescriptorSet`] or of a table share, and what submissions hold of it.
///
/// What every use reads comes first, so that it takes few cache lines.
#[repr(C)]
pub(crate) struct KeptSet {
    pub(crate) index: u32,
    /// The serial of the shaders that it was made for.
    own_shaders: u64,
    pub(crate) arrays: Vec<Array>,
    pub(crate) storage: Storage,
    /// Those of the bindings that are not large arrays.
    pub(crate) parts: SmallVec<[Part; 2]>,
    /// Of a table, these are the descriptors that never change.
    pub(crate) writes: DescriptorWrites<Held>,
    pub(crate) members: Vec<Member>,
    /// The serials of other shaders than its own that it has been checked for.
    suited: Mutex<HashSet<u64>>,
}

impl KeptSet {
    pub(super) fn new(index: u32, writes: DescriptorWrites<Held>, storage: Storage) -> Arc<Self> {
        let layout = writes.layout();
        let mut arrays = Vec::<Array>::new();
        let mut members = Vec::new();
        let mut parts = Vec::new();
        for (position, binding) in (0..).zip(layout.sets()[index as usize].description().bindings())
        {
            let start = parts.len();
            for usage in writes.usages_at(layout, index, position) {
                Part::gather(usage, &mut parts);
            }
            // What a dynamic descriptor reads depends on each command's offsets.
            if parts.len() - start > LARGEST_UNGROUPED && !binding.is_dynamic() {
                for part in parts.drain(start..) {
                    let group = Array::group_among(&mut arrays, position, part.kind, false);
                    members.push(Member::join(group, part));
                }
            }
        }
        let parts = parts.into_iter().collect();
        let own_shaders = layout.shaders_serial();
        Arc::new(Self {
            index,
            own_shaders,
            writes,
            storage,
            parts,
            arrays,
            members,
            suited: Mutex::default(),
        })
    }

    /// It must have been built as one.
    pub(crate) fn table(&self) -> &Table {
        match &self.storage {
            Storage::Table(table) => table,
            Storage::Fixed(_) => unreachable!("it was built as a table"),
        }
    }

    /// Checks that it can be bound for the shaders of `layout`. That takes as long as the set is
    /// large, so it is done only once.
    #[inline]
    pub(crate) fn check_for(&self, layout: &PipelineLayout) -> Result {
        let serial = layout.shaders_serial();
        if serial == self.own_shaders || self.suited.lock().contains(&serial) {
            return Ok(());
        }
        self.writes.check_for_as(layout, self.index, Caller::Recorder)?;
        let mut suited = self.suited.lock();
        if suited.len() == MOST_SUITED {
            suited.clear();
        }
        suited.insert(serial);
        Ok(())
    }
}

impl Array {
    /// The group for descriptors of this `kind` at `position`, which is added if it is new.
    pub(super) fn group_among(
        arrays: &mut Vec<Self>,
        position: u32,
        kind: DescriptorKind,
        spares_targets: bool,
    ) -> &Arc<Group> {
        let known =
            arrays.iter().position(|array| array.position == position && array.kind == kind);
        let index = known.unwrap_or(arrays.len());
        if known.is_none() {
            arrays.push(Self { position, kind, group: Group::new(spares_targets) });
        }
        &arrays[index].group
    }
}

/// A descriptor set that is written once, and keeps its resources alive. Clones share it.
///
/// It serves every pipeline with the same layout for that set; see [`Call::set`](crate::Call::set).
/// For a set that changes, see [`DescriptorTable`](crate::DescriptorTable).
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Buffer, Device, Pipeline};
/// # fn f(device: &Device, saxpy: &Pipeline, x: &Buffer, y: &Buffer) -> ashpipe::Result {
/// let set = device.descriptor_set(saxpy.layout(), 0).bind("x", x).bind("y", y).build()?;
/// device.run(|cmd| cmd.compute(saxpy).set(&set).push("a", 3.0).dispatch([16, 1, 1]))
/// # }
/// ```
#[doc(alias = "VkDescriptorSet")]
#[derive(Clone)]
pub struct DescriptorSet {
    pub(crate) kept: Arc<KeptSet>,
    raw: vk::DescriptorSet,
    device: Device,
}

impl DescriptorSet {
    /// Returns the `VkDescriptorSet`.
    pub fn raw(&self) -> vk::DescriptorSet {
        self.raw
    }

    /// Returns a builder with the same contents, to make another set in which some of them differ.
    pub fn to_builder(&self) -> DescriptorSetBuilder {
        DescriptorSetBuilder {
            device: self.device.clone(),
            index: self.kept.index,
            writes: self.kept.writes.clone(),
            error: None,
        }
    }
}

impl fmt::Debug for DescriptorSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DescriptorSet")
            .field("raw", &self.raw())
            .field("index", &self.kept.index)
            .finish_non_exhaustive()
    }
}

impl Device {
    /// Starts to build a descriptor set for set number `index` of `layout`, which is a pipeline's
    /// or a family's. Its shaders give the resources their names.
    #[doc(alias = "vkAllocateDescriptorSets")]
    pub fn descriptor_set(&self, layout: &PipelineLayout, index: u32) -> DescriptorSetBuilder {
        let model = layout.description().model();
        let mut error = None;
        if model != DescriptorModel::Sets {
            error = Some(misuse!(
                WrongSet,
                "the layout is for {model}, and so has no descriptor sets; build the pipeline \
                 with `.descriptors(DescriptorModel::Sets)`"
            ));
        }
        DescriptorSetBuilder {
            device: self.clone(),
            index,
            writes: DescriptorWrites::new(layout),
            error,
        }
    }
}

/// A builder that collects the resources of a [`DescriptorSet`], which has an example. The first
/// error of any step is returned by [`build`](Self::build).
#[must_use = "a builder does nothing until it is built"]
pub struct DescriptorSetBuilder {
    pub(super) device: Device,
    pub(super) index: u32,
    pub(super) writes: DescriptorWrites<Held>,
    error: Option<Error>,
}

impl DescriptorSetBuilder {
    /// Binds a resource by the name of its variable or its block, or by `(set, binding)`.
    pub fn bind<'s>(self, resource: impl Into<Selector<'s>>, value: impl Bind) -> Self {
        self.bind_element(resource, 0, value)
    }

    /// Binds one or more elements of an array of descriptors, starting at `element`.
    #[doc(alias = "dstArrayElement")]
    pub fn bind_element<'s>(
        mut self,
        resource: impl Into<Selector<'s>>,
        element: u32,
        value: impl Bind,
    ) -> Self {
        if self.error.is_none() {
            self.error = self.try_bind(&resource.into(), element, &value).err();
        }
        self
    }

    fn try_bind(&mut self, resource: &Selector, element: u32, value: &impl Bind) -> Result {
        value.bind(Binder {
            device: &self.device,
            writes: &mut self.writes,
            resource,
            element,
            kind: None,
            record: None,
        })?;
        // The writes span the whole layout, so they take a resource of any set.
        if let Ok(Some(binding)) = self.writes.layout().find_binding(resource)
            && binding.set() != self.index
        {
            ensure!(
                !self.writes.has_any(binding.set()),
                WrongSet,
                "the resource {resource} is in set {}, not in set {}",
                binding.set(),
                self.index
            );
        }
        Ok(())
    }

    /// Makes every check, and returns the layout of the set.
    pub(super) fn finish(&mut self) -> Result<SetLayout> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        self.writes.compact();
        let index = self.index;
        let sets = self.writes.layout().sets();
        let is_own = *self.writes.layout().device() == self.device.gpu().shared;
        ensure!(is_own, WrongDevice, "the layout belongs to another device");
        ensure!(
            (index as usize) < sets.len(),
            WrongSet,
            "there is no set {index}: the layout has {}",
            sets.len()
        );
        let layout = sets[index as usize].clone();
        ensure!(
            !layout.description().is_push_descriptor(),
            WrongSet,
            "set {index} has push descriptors, which cannot be kept; `.bind(..)` them with each \
             command"
        );
        if let Err(error) = self.writes.check_complete_as(index, Caller::Recorder) {
            return Err(given_earlier(|_, _, _| &self.writes, None, error.into()));
        }
        Ok(layout)
    }

    /// Checks that nothing is left unbound, and then allocates and writes the set.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::WrongSet`] if the layout has no such set or no sets at all, the set has push
    ///   descriptors, or a resource is in another set.
    /// - [`ErrorCode::UnboundResource`] if a resource of the set was left out.
    /// - [`ErrorCode::WrongDevice`] if the layout or a resource is another device's.
    ///
    /// Names and resources are checked as in a [`Call`](crate::Call#errors). It can also fail [as
    /// the device can](crate::Device#errors).
    #[doc(alias = "vkUpdateDescriptorSets")]
    pub fn build(mut self) -> Result<DescriptorSet> {
        let layout = self.finish()?;
        let Self { device, index, writes, .. } = self;
        let set = PooledSet::new(&device, &layout, writes.variable_count(index))?;
        let raw = set.raw;
        // SAFETY: the set has this layout and count, and nothing else uses it.
        unsafe { writes.update_part(index, raw) };
        Ok(DescriptorSet { kept: KeptSet::new(index, writes, Storage::Fixed(set)), raw, device })
    }
}

impl fmt::Debug for DescriptorSetBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DescriptorSetBuilder")
            .field("index", &self.index)
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}
