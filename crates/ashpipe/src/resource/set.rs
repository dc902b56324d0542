//! Descriptor sets that are written once and kept.

use std::fmt;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{DescriptorModel, DescriptorWrites, PipelineLayout, Selector, SetLayout};

use super::Held;
use crate::device::Gpu;
use crate::error::ensure;
use crate::{Bind, Binder, Device, Error, Result};

/// What the clones of a [`DescriptorSet`] share, and what submissions hold of it.
pub(crate) struct KeptSet {
    pub(crate) raw: vk::DescriptorSet,
    pub(crate) index: u32,
    pub(crate) writes: DescriptorWrites<Held>,
    layout: SetLayout,
    gpu: Arc<Gpu>,
}

impl Drop for KeptSet {
    fn drop(&mut self) {
        let variable_count = self.writes.variable_count(self.index);
        self.gpu.set_pools.lock().let_go(&self.layout, variable_count, self.raw);
    }
}

/// A descriptor set that holds its resources, and serves every pipeline with the same layout for
/// that set; see [`Call::set`](crate::Call::set). It never changes, and clones share it.
#[derive(Clone)]
pub struct DescriptorSet {
    pub(crate) kept: Arc<KeptSet>,
    device: Device,
}

impl DescriptorSet {
    /// The Vulkan handle.
    pub fn raw(&self) -> vk::DescriptorSet {
        self.kept.raw
    }

    /// Starts another set with the same contents, to change some of them.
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
    /// Starts a set to keep: number `index` of a pipeline's or a family's layout, whose shaders give
    /// its resources their names.
    pub fn descriptor_set(&self, layout: &PipelineLayout, index: u32) -> DescriptorSetBuilder {
        let model = layout.description().model();
        let mut error = None;
        if model != DescriptorModel::Sets {
            error = Some(Error::Usage(format!(
                "the layout is for {model}, and so has no descriptor sets"
            )));
        }
        DescriptorSetBuilder {
            device: self.clone(),
            index,
            writes: DescriptorWrites::new(layout),
            error,
        }
    }
}

/// Collects the resources of a [`DescriptorSet`]. The first refusal is returned by `build`.
#[must_use = "a builder does nothing until it is built"]
pub struct DescriptorSetBuilder {
    device: Device,
    index: u32,
    writes: DescriptorWrites<Held>,
    error: Option<Error>,
}

impl DescriptorSetBuilder {
    /// Binds a resource by name, or by `(set, binding)`.
    pub fn bind<'s>(self, resource: impl Into<Selector<'s>>, value: impl Bind) -> Self {
        self.bind_element(resource, 0, value)
    }

    /// Binds elements of an array, from `element` on.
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
            gpu: self.device.gpu(),
            writes: &mut self.writes,
            resource,
            element,
            kind: None,
            tracker: None,
        })?;
        // The writes span the whole layout, so they take a resource of any set.
        for set in 0..self.writes.layout().sets().len() as u32 {
            ensure!(
                set == self.index || !self.writes.has_any(set),
                "the resource {resource} is in set {set}, not in set {}",
                self.index
            );
        }
        Ok(())
    }

    /// Checks that nothing is left unbound, and writes the set.
    pub fn build(self) -> Result<DescriptorSet> {
        let Self { device, index, writes, error } = self;
        if let Some(error) = error {
            return Err(error);
        }
        let gpu = device.gpu().clone();
        let sets = writes.layout().sets();
        ensure!(*writes.layout().device() == gpu.shared, "the layout belongs to another device");
        ensure!(
            (index as usize) < sets.len(),
            "there is no set {index}: the layout has {}",
            sets.len()
        );
        let layout = sets[index as usize].clone();
        ensure!(
            !layout.description().is_push_descriptor(),
            "set {index} has push descriptors, which cannot be kept"
        );

        let count = writes.variable_count(index);
        let raw = device.queue().with_room(|| gpu.set_pools.lock().keep(&layout, count))?;
        // Made before the update, so that a refusal gives the set back.
        let set = KeptSet { raw, index, writes, layout, gpu };
        // SAFETY: the set has this layout and count, and nothing else uses it.
        unsafe { set.writes.update(index, raw) }?;
        Ok(DescriptorSet { kept: Arc::new(set), device })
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
