//! Layouts that are made apart from any one pipeline.

use ash::vk;
use ashpipe_layout::{
    LayoutCache, LayoutDescription, Overrides, PipelineLayout, SamplerDescription, SetDescription,
    SetLayout,
};

use crate::error::Result;
use crate::plan::{Stages, free_offset};
use crate::{Context, PipelineBuilder, Requirements};

impl Context {
    /// One layout for a family of pipelines, merged from all their shaders, so that a set bound for
    /// one stays bound for the others. Give it to each with [`PipelineBuilder::layout`].
    ///
    /// It takes in the members' constants, overrides, set layouts and depth clamps, and then
    /// `overrides`.
    pub fn family_layout(
        &self,
        members: &[PipelineBuilder<'_>],
        overrides: &Overrides,
    ) -> Result<PipelineLayout> {
        let stages = members
            .iter()
            .map(|member| Stages::new(&member.request, |code| self.core().load(code)));
        let stages = stages.collect::<Result<Vec<_>>>()?;
        let entries: Vec<_> = stages.iter().flat_map(Stages::entries).collect();
        let mut layout = LayoutDescription::merge(&entries)?;

        let options = members.iter().filter_map(|member| member.request.options.as_deref());
        for overrides in options.clone().flat_map(|options| &options.overrides).chain([overrides]) {
            layout.apply(overrides, &entries)?;
        }
        if options.clone().any(|options| options.clamps_frag_depth) {
            layout.reserve_depth_bounds(free_offset(&entries));
        }
        let pinned: Vec<_> =
            members.iter().flat_map(|member| member.request.pinned_sets()).cloned().collect();
        self.check_for(|requirements| requirements.add_layout(&layout))?;
        // SAFETY: the device has what the layout needs.
        Ok(unsafe { self.layouts().pipeline_layout(layout, &pinned, &entries) }?)
    }

    /// The pipeline layout for a description of your own. It knows no names: bind through the layout
    /// of a pipeline that is built with it.
    pub fn pipeline_layout(&self, description: &LayoutDescription) -> Result<PipelineLayout> {
        self.check_for(|requirements| requirements.add_layout(description))?;
        // SAFETY: the device has what the layout needs.
        Ok(unsafe { self.layouts().pipeline_layout(description.clone(), &[], &[]) }?)
    }

    /// The set layout for a description of your own.
    pub fn set_layout(&self, description: &SetDescription) -> Result<SetLayout> {
        self.check_for(|requirements| requirements.add_set(description))?;
        // SAFETY: the device has what the layout needs.
        Ok(unsafe { self.layouts().set_layout(description) }?)
    }

    /// Checks a sampler against the device, and creates it. It is yours to destroy.
    pub fn create_sampler(&self, description: &SamplerDescription) -> Result<vk::Sampler> {
        self.check_for(|requirements| requirements.add_sampler(description))?;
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
        &self.core().layouts
    }

    fn check_for(&self, add: impl FnOnce(&mut Requirements)) -> Result<()> {
        let mut requirements = Requirements::default();
        add(&mut requirements);
        self.check(&requirements)
    }
}
