//! What a layout needs of a device.

use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type, ShaderStageFlags};
use ash::{ext, khr, nv};
use ashpipe_layout::{
    BindingDescription, DescriptorModel, LayoutDescription, Linked, SamplerDescription,
    SetDescription, stage_flag, stages_in,
};
use ashpipe_reflect::{DescriptorKind, EntryPoint, Stage};

use super::entry_point::dynamic_indexing_feature;
use crate::profile::{Enable, Feature, Requirement, Requirements};

impl Requirements {
    /// Adds what linked stages need beyond what each does by itself: `maintenance4`, if an output
    /// vector is longer than its input.
    pub fn add_linked(&mut self, linked: &Linked) {
        if let Some(output) = &linked.longer_output {
            self.need(Feature::MAINTENANCE4, output.clone());
        }
    }

    /// Adds what a layout's descriptor model, descriptor types, flags and immutable samplers need.
    pub fn add_layout(&mut self, layout: &LayoutDescription) {
        self.add_model(layout.model());
        for set in layout.sets() {
            self.add_set(set);
        }
    }

    fn add_model(&mut self, model: DescriptorModel) {
        let feature = match model {
            DescriptorModel::Buffer => Feature::DESCRIPTOR_BUFFER,
            DescriptorModel::Heap => Feature::DESCRIPTOR_HEAP,
            _ => return,
        };
        self.need(feature, model.to_string());
        self.need(Feature::BUFFER_DEVICE_ADDRESS, model.to_string());
    }

    /// Adds the extensions without which a device does not know the stages that `layout` names. Those
    /// of `entries` have said so themselves.
    pub(crate) fn add_visibility(&mut self, layout: &LayoutDescription, entries: &[EntryPoint]) {
        if layout.model() == DescriptorModel::Heap {
            return;
        }
        let mut named = ShaderStageFlags::empty();
        let of_bindings = layout.bindings().map(|(_, binding)| binding.stages());
        let ranges = layout.push_constant_ranges();
        for stages in of_bindings.chain(ranges.iter().map(|range| range.stage_flags)) {
            // This one is valid on every device.
            if stages != ShaderStageFlags::ALL {
                named |= stages;
            }
        }
        for entry in entries {
            named &= !stage_flag(entry.stage());
        }
        for stage in stages_in(named) {
            let any_of = match stage {
                Stage::Task | Stage::Mesh => [ext::mesh_shader::NAME, nv::mesh_shader::NAME],
                _ if stage.is_ray_tracing() => {
                    [khr::ray_tracing_pipeline::NAME, nv::ray_tracing::NAME]
                }
                _ => continue,
            };
            let reason = format!("a layout that names the {stage} stage");
            self.push(Requirement::new(reason, any_of.map(Enable::Extension)));
        }
    }

    pub(crate) fn add_set(&mut self, set: &SetDescription) {
        self.add_model(set.model());
        // The driver sees no binding of a heap, and so nothing that its type or flags would need.
        if set.model() == DescriptorModel::Heap {
            for sampler in set.bindings().iter().flat_map(BindingDescription::samplers) {
                self.add_sampler(sampler);
            }
            return;
        }
        if set.is_push_descriptor() && set.model() == DescriptorModel::Buffer {
            self.need(
                Feature::DESCRIPTOR_BUFFER_PUSH_DESCRIPTORS,
                "push descriptors beside descriptor buffers",
            );
        }
        if set.is_push_descriptor() {
            // The extension is older than its feature, which came with Vulkan 1.4.
            let any_of =
                [Enable::Extension(khr::push_descriptor::NAME), Feature::PUSH_DESCRIPTOR.into()];
            self.push(Requirement::new("push descriptors", any_of));
        }
        for binding in set.bindings() {
            self.add_layout_binding(binding);
        }
    }

    pub(super) fn add_layout_binding(&mut self, binding: &BindingDescription) {
        if binding.ty() == Type::INLINE_UNIFORM_BLOCK {
            self.need(Feature::INLINE_UNIFORM_BLOCK, "an inline uniform block");
        }
        if binding.types().contains(&Type::ACCELERATION_STRUCTURE_KHR) {
            self.need(Feature::ACCELERATION_STRUCTURE, "an acceleration structure");
        }
        if binding.kind() == DescriptorKind::Tensor {
            self.need(Feature::TENSORS, "a tensor");
        }
        if binding.kind() == DescriptorKind::Mutable {
            self.need(Feature::MUTABLE_DESCRIPTOR_TYPE, "several types on one binding");
            // Indexing it as any type is defined only if every one of its types can be indexed.
            for feature in binding.kinds().filter_map(dynamic_indexing_feature) {
                self.need(feature, "indexing a mutable binding");
            }
        }

        let flags = binding.flags();
        if flags.contains(Flags::PARTIALLY_BOUND) {
            self.need(Feature::DESCRIPTOR_BINDING_PARTIALLY_BOUND, "a partially bound array");
        }
        if flags.contains(Flags::VARIABLE_DESCRIPTOR_COUNT) {
            self.need(Feature::DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT, "a variable count");
        }
        if flags.contains(Flags::UPDATE_UNUSED_WHILE_PENDING) {
            let feature = Feature::DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING;
            self.need(feature, "updates while pending");
        }
        if flags.contains(Flags::UPDATE_AFTER_BIND) {
            for (&ty, kind) in binding.types().iter().zip(binding.kinds()) {
                self.need(update_after_bind_feature(ty, kind), "updates after bind");
            }
        }

        for sampler in binding.samplers() {
            self.add_sampler(sampler);
        }
    }

    pub(crate) fn add_sampler(&mut self, sampler: &SamplerDescription) {
        let info = sampler.raw();
        if info.anisotropy_enable != vk::FALSE {
            self.need(Feature::SAMPLER_ANISOTROPY, "anisotropic filtering");
        }
        if info.mip_lod_bias != 0.0 {
            self.need(Feature::SAMPLER_MIP_LOD_BIAS, "a level-of-detail bias");
        }
        if sampler.reduces() {
            let any_of = [
                Enable::Feature(Feature::SAMPLER_FILTER_MINMAX),
                Enable::Extension(ash::ext::sampler_filter_minmax::NAME),
            ];
            self.push(Requirement::new("a minimum or maximum sampler", any_of));
        }
        let address_modes = [info.address_mode_u, info.address_mode_v, info.address_mode_w];
        if address_modes.contains(&vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE) {
            // The extension is older than its feature, which came with Vulkan 1.2.
            let any_of = [
                Enable::Feature(Feature::SAMPLER_MIRROR_CLAMP_TO_EDGE),
                Enable::Extension(khr::sampler_mirror_clamp_to_edge::NAME),
            ];
            self.push(Requirement::new("MIRROR_CLAMP_TO_EDGE", any_of));
        }
    }
}

fn update_after_bind_feature(ty: Type, kind: DescriptorKind) -> Feature {
    match ty {
        Type::UNIFORM_BUFFER => Feature::DESCRIPTOR_BINDING_UNIFORM_BUFFER_UPDATE_AFTER_BIND,
        Type::STORAGE_BUFFER => Feature::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND,
        Type::STORAGE_IMAGE => Feature::DESCRIPTOR_BINDING_STORAGE_IMAGE_UPDATE_AFTER_BIND,
        Type::UNIFORM_TEXEL_BUFFER => {
            Feature::DESCRIPTOR_BINDING_UNIFORM_TEXEL_BUFFER_UPDATE_AFTER_BIND
        }
        Type::STORAGE_TEXEL_BUFFER => {
            Feature::DESCRIPTOR_BINDING_STORAGE_TEXEL_BUFFER_UPDATE_AFTER_BIND
        }
        Type::INLINE_UNIFORM_BLOCK => {
            Feature::DESCRIPTOR_BINDING_INLINE_UNIFORM_BLOCK_UPDATE_AFTER_BIND
        }
        Type::ACCELERATION_STRUCTURE_KHR => {
            Feature::DESCRIPTOR_BINDING_ACCELERATION_STRUCTURE_UPDATE_AFTER_BIND
        }
        _ if kind == DescriptorKind::Tensor => {
            Feature::DESCRIPTOR_BINDING_STORAGE_TENSOR_UPDATE_AFTER_BIND
        }
        // Samplers share the feature of sampled images.
        _ => Feature::DESCRIPTOR_BINDING_SAMPLED_IMAGE_UPDATE_AFTER_BIND,
    }
}
