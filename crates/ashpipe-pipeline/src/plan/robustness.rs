//! Holding a pipeline's own robustness against a device.

use ash::vk::{
    self, PipelineRobustnessBufferBehaviorEXT as Buffers,
    PipelineRobustnessImageBehaviorEXT as Images,
};

use crate::error::{BuildErrorKind, Result};
use crate::profile::{Audit, Feature, Lack, Requirements};
use crate::request::Robustness;

impl Robustness {
    fn buffers(&self) -> [Buffers; 3] {
        [self.storage_buffers, self.uniform_buffers, self.vertex_inputs]
    }

    pub(super) fn check(&self, needs: &mut Requirements) -> Result<()> {
        let buffers = Buffers::DEVICE_DEFAULT..=Buffers::ROBUST_BUFFER_ACCESS_2;
        let images = Images::DEVICE_DEFAULT..=Images::ROBUST_IMAGE_ACCESS_2;
        if !self.buffers().iter().all(|own| buffers.contains(own)) || !images.contains(&self.images)
        {
            return Err(BuildErrorKind::state(format!(
                "{self:?} has a value that Vulkan does not define"
            ))
            .into());
        }
        needs.need(Feature::PIPELINE_ROBUSTNESS, "a pipeline's own robustness");
        Ok(())
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        const NEEDED_BY: &str = "the pipeline's robustness";
        if audit.has_unmet_requirement() {
            return;
        }
        // These need only be supported, and not enabled (06930 to 06934).
        let profile = audit.profile();
        for (is_asked, feature) in [
            (
                self.buffers().contains(&Buffers::ROBUST_BUFFER_ACCESS_2),
                Feature::ROBUST_BUFFER_ACCESS2,
            ),
            (self.images == Images::ROBUST_IMAGE_ACCESS, Feature::ROBUST_IMAGE_ACCESS),
            (self.images == Images::ROBUST_IMAGE_ACCESS_2, Feature::ROBUST_IMAGE_ACCESS2),
        ] {
            if is_asked
                && !profile.abilities().has(feature)
                && !profile.answers().robustness.contains(&feature)
            {
                audit.lack(Lack::property(
                    format!("support for {feature}"),
                    NEEDED_BY,
                    "none".into(),
                ));
            }
        }

        // 10636 to 10638. A file tells only what could be enabled.
        let indexing = &audit.properties().descriptor_indexing;
        if !profile.is_of_device() || indexing.robust_buffer_access_update_after_bind != vk::FALSE {
            return;
        }
        let stores = self.storage_buffers >= Buffers::ROBUST_BUFFER_ACCESS;
        let reads = self.uniform_buffers >= Buffers::ROBUST_BUFFER_ACCESS;
        let has_images = self.images >= Images::ROBUST_IMAGE_ACCESS;
        for (is_asked, feature) in [
            (stores, Feature::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND),
            (stores, Feature::DESCRIPTOR_BINDING_STORAGE_TEXEL_BUFFER_UPDATE_AFTER_BIND),
            (reads, Feature::DESCRIPTOR_BINDING_INLINE_UNIFORM_BLOCK_UPDATE_AFTER_BIND),
            (reads, Feature::DESCRIPTOR_BINDING_UNIFORM_BUFFER_UPDATE_AFTER_BIND),
            (reads, Feature::DESCRIPTOR_BINDING_UNIFORM_TEXEL_BUFFER_UPDATE_AFTER_BIND),
            (has_images, Feature::DESCRIPTOR_BINDING_STORAGE_IMAGE_UPDATE_AFTER_BIND),
            (has_images, Feature::DESCRIPTOR_BINDING_SAMPLED_IMAGE_UPDATE_AFTER_BIND),
        ] {
            if is_asked && profile.abilities().has(feature) {
                let name = "robustBufferAccessUpdateAfterBind".into();
                return audit.lack(Lack::property(name, NEEDED_BY, format!("{feature} on")));
            }
        }
    }
}
