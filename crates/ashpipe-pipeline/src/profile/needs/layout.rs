//! What a layout needs of a device.

use ash::khr;
use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type};
use ashpipe_layout::{
    BindingDescription, LayoutDescription, Linked, SamplerDescription, SetDescription,
};

use crate::profile::{Enable, Feature, Requirement, Requirements};

impl Requirements {
    /// Adds what linked stages need beyond what each does by itself.
    pub fn add_linked(&mut self, linked: &Linked) {
        if let Some(output) = &linked.longer_output {
            self.need(Feature::MAINTENANCE4, output.clone());
        }
    }

    /// Adds what the descriptor types, flags and immutable samplers of a layout need.
    pub fn add_layout(&mut self, layout: &LayoutDescription) {
        for set in layout.sets() {
            self.add_set(set);
        }
    }

    pub(crate) fn add_set(&mut self, set: &SetDescription) {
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
        if binding.ty() == Type::ACCELERATION_STRUCTURE_KHR {
            self.need(Feature::ACCELERATION_STRUCTURE, "an acceleration structure");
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
            self.need(update_after_bind_feature(binding.ty()), "updates after bind");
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

fn update_after_bind_feature(ty: Type) -> Feature {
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
        // Samplers share the feature of sampled images.
        _ => Feature::DESCRIPTOR_BINDING_SAMPLED_IMAGE_UPDATE_AFTER_BIND,
    }
}
