//! Layouts against the limits of a small device.

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::{BindingDescription, LayoutDescription, LimitError, Limits, SetDescription};
use testkit::assert_error;

use crate::{range, set_of};

fn limits() -> Limits {
    let limits = vk::PhysicalDeviceLimits::default()
        .max_bound_descriptor_sets(4)
        .max_push_constants_size(128)
        .max_per_stage_descriptor_samplers(4)
        .max_per_stage_descriptor_sampled_images(6)
        .max_per_stage_descriptor_uniform_buffers(4)
        .max_per_stage_resources(8)
        .max_descriptor_set_samplers(6)
        .max_descriptor_set_sampled_images(12)
        .max_descriptor_set_uniform_buffers(8)
        .max_descriptor_set_uniform_buffers_dynamic(2);
    let indexing = vk::PhysicalDeviceDescriptorIndexingProperties::default()
        .max_per_stage_descriptor_update_after_bind_sampled_images(100)
        .max_per_stage_update_after_bind_resources(200)
        .max_descriptor_set_update_after_bind_sampled_images(200);
    let inline = vk::PhysicalDeviceInlineUniformBlockProperties::default()
        .max_inline_uniform_block_size(256)
        .max_per_stage_descriptor_inline_uniform_blocks(1)
        .max_descriptor_set_inline_uniform_blocks(1);
    let properties = vk::PhysicalDeviceProperties::default().limits(limits).device_name(c"tiny");
    Limits::new(&properties.unwrap())
        .descriptor_indexing(&indexing)
        .inline_uniform_block(&inline)
        .push_descriptor(
            &vk::PhysicalDevicePushDescriptorPropertiesKHR::default().max_push_descriptors(3),
        )
}

fn check(sets: impl IntoIterator<Item = SetDescription>) -> Result<(), LimitError> {
    limits().check_layout(&LayoutDescription::new(sets, &[]))
}

fn fragment(ty: Type, count: u32) -> SetDescription {
    set_of(&[(ty, count, Stages::FRAGMENT)])
}

/// Asserts that `most` is the last figure to pass, and that the limit of this name stops the next.
#[track_caller]
fn assert_edge(name: &str, most: u32, check: impl Fn(u32) -> Result<(), LimitError>) {
    assert_eq!(check(most), Ok(()));
    assert_eq!(check(most + 1).map_err(|error| error.name), Err(name.into()));
}

#[test]
fn empty_sets_count() {
    assert_edge("maxBoundDescriptorSets", 4, |n| {
        check(vec![SetDescription::default(); n as usize])
    });
}

#[test]
fn push_constants_count_from_byte_zero() {
    let ending_at = |end| LayoutDescription::new([], &[range(Stages::VERTEX, 124..end)]);
    assert_eq!(limits().check_layout(&ending_at(128)), Ok(()));
    assert_error(
        limits().check_layout(&ending_at(132)),
        &["a push-constant range that ends at byte 132 exceeds maxPushConstantsSize, 128 on tiny"],
    );
}

#[test]
fn a_combined_descriptor_counts_twice_and_across_sets() {
    let beside_three =
        |ty| move |n| check([fragment(Type::COMBINED_IMAGE_SAMPLER, 3), fragment(ty, n)]);
    assert_edge("maxPerStageDescriptorSamplers", 1, beside_three(Type::SAMPLER));
    assert_edge("maxPerStageDescriptorSampledImages", 3, beside_three(Type::SAMPLED_IMAGE));
    assert_edge("maxPerStageDescriptorSampledImages", 3, beside_three(Type::UNIFORM_TEXEL_BUFFER));
}

#[test]
fn set_limits_are_for_the_whole_layout() {
    assert_edge("maxDescriptorSetSamplers", 2, |n| {
        check([fragment(Type::SAMPLER, 4), set_of(&[(Type::SAMPLER, n, Stages::VERTEX)])])
    });
    assert_edge("maxDescriptorSetUniformBuffersDynamic", 2, |n| {
        check([fragment(Type::UNIFORM_BUFFER_DYNAMIC, n)])
    });
}

#[test]
fn resources_leave_out_samplers_and_take_in_colour_targets() {
    let with_buffers = |n| {
        [(Type::SAMPLER, 4), (Type::SAMPLED_IMAGE, 5), (Type::UNIFORM_BUFFER, n)]
            .map(|(ty, count)| fragment(ty, count))
    };
    assert_edge("maxPerStageResources", 3, |n| check(with_buffers(n)));
    let layout = LayoutDescription::new(with_buffers(1), &[]);
    assert_edge("maxPerStageResources", 2, |n| {
        match limits().exceeded_by_targets(&layout, &[], n) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    });
}

#[test]
fn update_after_bind_has_limits_of_its_own() {
    assert_edge("maxPerStageDescriptorUpdateAfterBindSampledImages", 94, |n| {
        let late = BindingDescription::new(0, Type::SAMPLED_IMAGE, n, Stages::FRAGMENT)
            .with_flags(vk::DescriptorBindingFlags::UPDATE_AFTER_BIND);
        check([fragment(Type::SAMPLED_IMAGE, 6), SetDescription::new([late])])
    });
}

#[test]
fn an_inline_block_is_one_descriptor_of_many_bytes() {
    assert_edge("maxInlineUniformBlockSize", 256, |n| {
        check([fragment(Type::INLINE_UNIFORM_BLOCK, n)])
    });
    assert_edge("maxPerStageDescriptorInlineUniformBlocks", 1, |n| {
        check(vec![fragment(Type::INLINE_UNIFORM_BLOCK, 16); n as usize])
    });
}

#[test]
fn push_descriptors_are_few() {
    assert_edge("maxPushDescriptors", 3, |n| {
        check([fragment(Type::SAMPLED_IMAGE, n).with_push_descriptors()])
    });
}
