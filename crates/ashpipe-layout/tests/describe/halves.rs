//! Combined image samplers in a mutable binding. lavapipe has none, so the driver is a stand-in that
//! makes null layouts.

use std::ffi::{CStr, c_void};

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::{
    BindingDescription, Descriptor, DescriptorWrites, LayoutCache, LayoutDescription, Limits,
    PipelineLayout, SetDescription, SharedDevice,
};
use ashpipe_reflect::DescriptorKind as Kind;
use testkit::assert_error;

use crate::entries;

type Pointer = *const c_void;

extern "system" fn no_function(_: vk::Device, _: Pointer) -> Pointer {
    std::ptr::null()
}

extern "system" fn create(_: vk::Device, _: Pointer, _: Pointer, handle: &mut u64) -> vk::Result {
    *handle = 0;
    vk::Result::SUCCESS
}

extern "system" fn destroy(_: vk::Device, _: u64, _: Pointer) {}

fn stand_in(name: &CStr) -> Pointer {
    match name.to_bytes() {
        b"vkGetDeviceProcAddr" => no_function as Pointer,
        b"vkCreateDescriptorSetLayout" | b"vkCreatePipelineLayout" => create as Pointer,
        b"vkDestroyDescriptorSetLayout" | b"vkDestroyPipelineLayout" => destroy as Pointer,
        _ => std::ptr::null(),
    }
}

fn layout() -> PipelineLayout {
    let limits = vk::PhysicalDeviceLimits::default()
        .max_bound_descriptor_sets(1)
        .max_per_stage_resources(16)
        .max_per_stage_descriptor_samplers(16)
        .max_per_stage_descriptor_sampled_images(16)
        .max_per_stage_descriptor_storage_buffers(16)
        .max_descriptor_set_samplers(16)
        .max_descriptor_set_sampled_images(16)
        .max_descriptor_set_storage_buffers(16);
    let limits = Limits::new(&vk::PhysicalDeviceProperties::default().limits(limits));
    let types = vec![Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLED_IMAGE, Type::STORAGE_BUFFER];
    let binding = BindingDescription::new(0, Type::MUTABLE_EXT, 2, Stages::COMPUTE)
        .with_mutable_types(types)
        .with_flags(vk::DescriptorBindingFlags::PARTIALLY_BOUND);
    let description = LayoutDescription::new([SetDescription::new([binding])], &[]);
    // SAFETY: each function has the signature that its name calls for, and none uses a handle.
    unsafe {
        let instance = ash::Instance::load_with(stand_in, vk::Instance::null());
        let device = ash::Device::load_with(stand_in, vk::Device::null());
        let cache = LayoutCache::new(SharedDevice::new(&instance, &device, limits, ()));
        cache.pipeline_layout(description, &[], &entries(&["heap_halves.comp"])).unwrap()
    }
}

fn image() -> Descriptor {
    let image = vk::ImageCreateInfo::default()
        .usage(vk::ImageUsageFlags::SAMPLED)
        .samples(vk::SampleCountFlags::TYPE_1);
    let view = vk::ImageViewCreateInfo::default()
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(vk::Format::R32_SFLOAT);
    // SAFETY: it is never written to a set.
    unsafe { Descriptor::image(vk::ImageView::null(), &image, &view, vk::ImageLayout::GENERAL) }
}

fn sampler() -> Descriptor {
    // SAFETY: it is never written to a set.
    unsafe { Descriptor::sampler(vk::Sampler::null(), &vk::SamplerCreateInfo::default()) }
}

#[test]
fn a_separate_image_reads_half_of_a_combined_one() {
    let layout = layout();
    let mut writes = DescriptorWrites::new(&layout);
    writes.bind("pictures", image()).unwrap();
    assert_error(writes.check_complete(0), &["the sampler of", "is not bound"]);
    writes.bind("pictures", sampler()).unwrap();
    writes.check_complete(0).unwrap();

    let usage = writes.usages(&layout, 0).next().unwrap();
    assert_eq!(usage.kind, Kind::CombinedImageSampler);
    assert_eq!(usage.stages, Stages::COMPUTE);
    assert!(!usage.access.is_empty());
}

#[test]
fn a_separate_images_name_binds_a_separate_image() {
    let layout = layout();
    let mut writes = DescriptorWrites::new(&layout);
    writes.bind("textures", image()).unwrap();
    writes.check_complete(0).unwrap();
    assert_eq!(writes.usages(&layout, 0).next().unwrap().kind, Kind::SampledImage);
}
