//! What a plan depends on that its profile does not tell, or that planning does not work out.

use ash::{khr, vk};
use ashpipe_layout::SetDescription;
use ashpipe_reflect::Capability;

use super::Plan;
use super::workgroups::are_subgroup_sizes_known;
use crate::profile::{Feature, Profile};
use crate::request::Request;

const READ_WITHOUT_FORMAT: Capability = Capability::from_raw(55);
const WRITE_WITHOUT_FORMAT: Capability = Capability::from_raw(56);

/// Vendors' capabilities with rules of their own that planning does not check: `TensorsARM`,
/// Qualcomm's weighted sampling, block matching, tile shading, matrix conversion and wait queues,
/// and `PerViewAttributesNV`.
const WITH_VENDOR_RULES: [u32; 8] = [4174, 4484, 4486, 4495, 4496, 4498, 4539, 5260];

impl Plan {
    /// Each item reads after "not checked".
    pub(crate) fn unchecked(&self, request: &Request, profile: &Profile) -> Vec<&'static str> {
        let mut unchecked = Vec::new();
        let properties = profile.abilities().named_limits().properties();

        // A device answers these through calls of their own, which the format has no place for.
        let answers = profile.answers();
        let is_cooperative = self.declares(Capability::COOPERATIVE_VECTOR_NV)
            || self
                .stages
                .iter()
                .any(|stage| stage.shader.module().cooperative_matrices().len() > 0);
        if is_cooperative && answers.cooperative.is_none() {
            unchecked.push("the shapes and types of cooperative matrices, which no profile lists");
        }
        let most_per_set = properties.maintenance3.max_per_set_descriptors;
        let is_large = |set: &SetDescription| set.needs_support(most_per_set);
        if self.shape.linkage.layout.sets().iter().any(is_large) {
            unchecked.push("a set over maxPerSetDescriptors or of unusual mutable types, which only a device can allow");
        }
        if let Some(graphics) = &self.graphics
            && graphics.samples() != vk::SampleCountFlags::TYPE_1
            && answers.samples.is_empty()
        {
            unchecked.push("the sample counts of each target's format, which no profile lists");
        }

        let uses_subgroup_size = self
            .stages
            .iter()
            .any(|stage| stage.subgroups.size.is_some() || stage.subgroups.are_full);
        if uses_subgroup_size && !are_subgroup_sizes_known(properties) {
            unchecked.push("the size of subgroups, whose range this profile does not state");
        }
        if let Some(graphics) = &self.graphics
            && !graphics.vertex_layout().bindings().is_empty()
            && profile.abilities().enabled().has_extension(khr::portability_subset::NAME)
            && properties.portability_subset.min_vertex_input_binding_stride_alignment == 0
        {
            unchecked.push("the alignment of vertex strides, which this profile does not state");
        }

        // Without these features, Vulkan 1.3 allows it of some formats only.
        let has = |feature| profile.abilities().has(feature);
        if self.declares(READ_WITHOUT_FORMAT)
            && !has(Feature::SHADER_STORAGE_IMAGE_READ_WITHOUT_FORMAT)
        {
            unchecked.push("reading storage images with no format, which depends on each image's");
        }
        if self.declares(WRITE_WITHOUT_FORMAT)
            && !has(Feature::SHADER_STORAGE_IMAGE_WRITE_WITHOUT_FORMAT)
        {
            unchecked.push("writing storage images with no format, which depends on each image's");
        }
        if WITH_VENDOR_RULES.iter().any(|&number| self.declares(Capability::from_raw(number))) {
            unchecked.push("the rules of a vendor's own extension");
        }

        let foreign = request.foreign();
        if foreign.render_pass.is_some() {
            unchecked.push("the render pass");
        }
        if request.has_chains() {
            unchecked.push("the `pNext` chain");
        }
        if !request.options().flags.is_empty() {
            unchecked.push("the create flags");
        }
        if request.has_adopted_layout() {
            unchecked.push("what an adopted layout needs");
        }
        unchecked
    }

    fn declares(&self, capability: Capability) -> bool {
        self.stages.iter().any(|stage| stage.shader.module().capabilities().contains(&capability))
    }
}
