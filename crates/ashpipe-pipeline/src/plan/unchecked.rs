//! What a plan depends on that its profile does not tell, or that planning does not work out.

use ash::{khr, vk};
use ashpipe_reflect::{Capability, Count, DescriptorKind, EntryPoint, Stage};

use super::Plan;
use super::limits::locations_end;
use super::workgroups::are_subgroup_sizes_known;
use crate::profile::{Feature, Profile};
use crate::request::Request;

const IMAGE_GATHER_EXTENDED: Capability = Capability::from_raw(25);
const READ_WITHOUT_FORMAT: Capability = Capability::from_raw(55);
const WRITE_WITHOUT_FORMAT: Capability = Capability::from_raw(56);
const COOPERATIVE_MATRIX_NV: Capability = Capability::from_raw(5357);
const COOPERATIVE_MATRIX_KHR: Capability = Capability::from_raw(6022);

/// Every device has room for this many outputs and storage resources in a fragment stage.
const LEAST_FRAGMENT_OUTPUTS: u64 = 4;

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
        self.add_limits(&mut unchecked);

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

    /// The limits that building leaves to the validation layer.
    fn add_limits(&self, unchecked: &mut Vec<&'static str>) {
        let has_nvidia_meshes = self.declares(Capability::MESH_SHADING_NV);
        if has_nvidia_meshes {
            unchecked.push("the limits of NVIDIA's own mesh shaders");
        }
        if self.declares(IMAGE_GATHER_EXTENDED) {
            unchecked.push("the range of gather offsets");
        }
        for stage in self.stages.iter() {
            let entry = stage.entry();
            match entry.stage() {
                Stage::TessControl => unchecked.push("the total output of a tessellation stage"),
                Stage::Geometry => unchecked.push("the total output of a geometry stage"),
                Stage::Mesh if !has_nvidia_meshes => {
                    unchecked.push("the total memory of task and mesh stages");
                }
                Stage::Fragment if fragment_outputs(entry) > LEAST_FRAGMENT_OUTPUTS => {
                    unchecked
                        .push("a fragment stage's outputs, counted with its storage resources");
                }
                _ => {}
            }
        }
    }

    fn declares(&self, capability: Capability) -> bool {
        self.stages.iter().any(|stage| stage.shader.module().capabilities().contains(&capability))
    }
}

/// What `maxFragmentCombinedOutputResources` counts, or more.
fn fragment_outputs(entry: EntryPoint) -> u64 {
    let mut count = entry.outputs().map(locations_end).max().unwrap_or(0);
    for binding in entry.bindings() {
        if matches!(
            binding.kind(),
            DescriptorKind::StorageBuffer
                | DescriptorKind::StorageImage
                | DescriptorKind::StorageTexelBuffer
        ) {
            count += match binding.count() {
                Count::Fixed(length) => u64::from(length),
                Count::Runtime => u64::from(u32::MAX),
            };
        }
    }
    count
}
