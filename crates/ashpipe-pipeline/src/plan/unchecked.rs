//! What a plan depends on that its profile does not tell.

use ash::{khr, vk};
use ashpipe_reflect::Capability;

use super::Plan;
use super::workgroups::are_subgroup_sizes_known;
use crate::profile::Profile;
use crate::request::Request;

const COOPERATIVE_MATRIX_NV: Capability = Capability::from_raw(5357);
const COOPERATIVE_MATRIX_KHR: Capability = Capability::from_raw(6022);

impl Plan {
    /// Each item reads after "not checked".
    pub(crate) fn unchecked(&self, request: &Request, profile: &Profile) -> Vec<&'static str> {
        let mut unchecked = Vec::new();
        let properties = profile.abilities().named_limits().properties();

        // A device answers these through calls of their own, which the format has no place for.
        if self.declares(COOPERATIVE_MATRIX_KHR) || self.declares(COOPERATIVE_MATRIX_NV) {
            unchecked.push("the shapes and types of cooperative matrices, which no profile lists");
        }
        if let Some(graphics) = &self.graphics
            && graphics.samples() != vk::SampleCountFlags::TYPE_1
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
        if self.declares(Capability::MESH_SHADING_NV) {
            unchecked.push("the limits of NVIDIA's own mesh shaders");
        }

        let foreign = request.foreign();
        if foreign.render_pass.is_some() {
            unchecked.push("the render pass");
        }
        if foreign.next.is_some() {
            unchecked.push("the `pNext` chain");
        }
        if !self.shape.flags.is_empty() {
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
