//! Layouts that are made apart from any one pipeline.

use ash::vk;
use ashpipe_layout::{
    LayoutCache, LayoutDescription, PipelineLayout, SamplerDescription, SetDescription, SetLayout,
};
use ashpipe_reflect::EntryPoint;

use super::Context;
use crate::error::Result;
use crate::profile::Requirements;

impl Context {
    /// The pipeline layout for a description of your own. It knows no names: bind through the layout
    /// of a pipeline that is built with it.
    pub fn pipeline_layout(&self, description: &LayoutDescription) -> Result<PipelineLayout> {
        self.layout_for(description.clone(), &[], &[])
    }

    /// The layout for `description`, with the `given` sets in it, that knows the names in `entries`.
    pub(crate) fn layout_for(
        &self,
        description: LayoutDescription,
        given: &[(u32, SetLayout)],
        entries: &[EntryPoint],
    ) -> Result<PipelineLayout> {
        let mut needs = Requirements::default();
        needs.add_layout(&description);
        needs.add_visibility(&description, &[]);
        self.check(&needs)?;
        // SAFETY: the device has what the layout needs.
        Ok(unsafe { self.layouts().pipeline_layout(description, given, entries) }?)
    }

    /// The set layout for a description of your own.
    pub fn set_layout(&self, description: &SetDescription) -> Result<SetLayout> {
        let mut needs = Requirements::default();
        needs.add_set(description);
        needs.add_visibility(&LayoutDescription::new([description.clone()], &[]), &[]);
        self.check(&needs)?;
        // SAFETY: the device has what the layout needs.
        Ok(unsafe { self.layouts().set_layout(description) }?)
    }

    /// Checks a sampler against the device, and creates it. It is yours to destroy.
    pub fn create_sampler(&self, description: &SamplerDescription) -> Result<vk::Sampler> {
        let mut needs = Requirements::default();
        needs.add_sampler(description);
        self.check(&needs)?;
        // SAFETY: the device has what the sampler needs.
        Ok(unsafe { self.layouts().create_sampler(description) }?)
    }

    /// Wraps a set layout that you created and will destroy.
    ///
    /// # Safety
    ///
    /// `raw` was created on this device from `info`, whose pointers are still valid. It outlives
    /// the handle and everything made with it.
    pub unsafe fn adopt_set_layout(
        &self,
        raw: vk::DescriptorSetLayout,
        info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    ) -> SetLayout {
        // SAFETY: the caller's promise.
        unsafe { self.layouts().adopt_set_layout(raw, info) }
    }

    /// Wraps a pipeline layout that you created and will destroy. It knows no names: bind through
    /// the layout of a pipeline that is built with it.
    ///
    /// # Safety
    ///
    /// `raw` was created on this device from `sets` and `push_constant_ranges`. It outlives the
    /// handle and everything made with it.
    pub unsafe fn adopt_pipeline_layout(
        &self,
        raw: vk::PipelineLayout,
        sets: &[SetLayout],
        push_constant_ranges: &[vk::PushConstantRange],
    ) -> PipelineLayout {
        // SAFETY: the caller's promise.
        unsafe { self.layouts().adopt_pipeline_layout(raw, sets, push_constant_ranges) }
    }

    fn layouts(&self) -> &LayoutCache {
        &self.cache().driver.layouts
    }
}
