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
    /// Returns the cached pipeline layout for a description of your own, or else creates it.
    ///
    /// It does not know the names of any shader's resources. To bind by name, use the layout of a
    /// pipeline that is built with it.
    ///
    /// # Errors
    ///
    /// - [`Unsupported`](crate::BuildErrorKind::Unsupported) if the device lacks a feature, an
    ///   extension or a mutable descriptor type that the description needs.
    /// - [`Link`](crate::BuildErrorKind::Link) if the description breaks Vulkan's rules, or has
    ///   samplers or flags that only an adopted set layout can have.
    /// - [`Limit`](crate::BuildErrorKind::Limit) if it exceeds a limit of the device.
    /// - [`Vulkan`](crate::BuildErrorKind::Vulkan) if the driver fails to create an object.
    #[doc(alias = "vkCreatePipelineLayout")]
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

    /// Returns the cached descriptor set layout for a description of your own, or else creates it.
    ///
    /// # Errors
    ///
    /// Fails as [`pipeline_layout`](Self::pipeline_layout) does for a layout of this one set.
    #[doc(alias = "vkCreateDescriptorSetLayout")]
    pub fn set_layout(&self, description: &SetDescription) -> Result<SetLayout> {
        let mut needs = Requirements::default();
        needs.add_set(description);
        needs.add_visibility(&LayoutDescription::new([description.clone()], &[]), &[]);
        self.check(&needs)?;
        // SAFETY: the device has what the layout needs.
        Ok(unsafe { self.layouts().set_layout(description) }?)
    }

    /// Checks a sampler's description against the device, and creates it. You must destroy it with
    /// `vkDestroySampler`.
    ///
    /// # Errors
    ///
    /// - [`Unsupported`](crate::BuildErrorKind::Unsupported) if the device lacks a feature or an
    ///   extension that the sampler needs.
    /// - [`Link`](crate::BuildErrorKind::Link) if the description breaks Vulkan's rules.
    /// - [`Limit`](crate::BuildErrorKind::Limit) if it exceeds a limit of the device.
    /// - [`Vulkan`](crate::BuildErrorKind::Vulkan) if `vkCreateSampler` fails.
    #[doc(alias = "vkCreateSampler")]
    pub fn create_sampler(&self, description: &SamplerDescription) -> Result<vk::Sampler> {
        let mut needs = Requirements::default();
        needs.add_sampler(description);
        self.check(&needs)?;
        // SAFETY: the device has what the sampler needs.
        Ok(unsafe { self.layouts().create_sampler(description) }?)
    }

    /// Wraps a `VkDescriptorSetLayout` that you created and will destroy, for
    /// [`PipelineBuilder::set_layout`](crate::PipelineBuilder::set_layout).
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

    /// Wraps a `VkPipelineLayout` that you created and will destroy, for
    /// [`PipelineBuilder::layout`](crate::PipelineBuilder::layout).
    ///
    /// It does not know the names of any shader's resources. To bind by name, use the layout of a
    /// pipeline that is built with it.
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
