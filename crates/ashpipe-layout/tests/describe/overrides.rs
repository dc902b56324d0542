//! What overrides change, and which of them Vulkan would refuse.

use ash::vk::{self, DescriptorBindingFlags as Flags};
use ash::vk::{DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::{LayoutDescription, LinkError, Overrides, SamplerDescription};
use testkit::assert_error;

use crate::{entries, spans};

/// With a count for the runtime array, which every valid layout needs.
fn counted() -> Overrides {
    Overrides::new().default_count(8)
}

fn apply(overrides: Overrides) -> Result<LayoutDescription, LinkError> {
    let entries = entries(&["link/kinds.frag"]);
    let mut layout = LayoutDescription::merge(&entries)?;
    layout.apply(&overrides, &entries)?;
    layout.check(&entries).map(|()| layout)
}

fn raw(overrides: Overrides, set: u32, binding: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    apply(overrides).unwrap().binding(set, binding).unwrap().raw()
}

#[test]
fn a_resource_is_picked_by_variable_block_or_number() {
    let by_number = counted().dynamic((0, 0));
    assert_eq!(apply(counted().dynamic("object")), apply(by_number.clone()));
    assert_eq!(apply(counted().dynamic("Object")), apply(by_number.clone()));
    assert_eq!(raw(by_number, 0, 0).descriptor_type, Type::UNIFORM_BUFFER_DYNAMIC);
    let storage = raw(counted().dynamic("particles"), 0, 1);
    assert_eq!(storage.descriptor_type, Type::STORAGE_BUFFER_DYNAMIC);
}

#[test]
fn an_unused_resource_is_passed_over_and_an_undeclared_one_is_not() {
    assert_eq!(apply(counted().dynamic("spare")).unwrap(), apply(counted()).unwrap());
    assert_error(
        apply(counted().dynamic("shadwo").inline((5, 6))),
        &["named `shadwo`; did you mean `shadow`?", "at set 5, binding 6"],
    );
}

#[test]
fn an_inline_block_counts_bytes() {
    let inline = raw(counted().inline("object"), 0, 0);
    assert_eq!((inline.descriptor_type, inline.descriptor_count), (Type::INLINE_UNIFORM_BLOCK, 20));
}

#[test]
fn a_default_count_is_for_runtime_arrays_without_their_own() {
    assert_eq!(raw(counted(), 1, 0).descriptor_count, 8);
    assert_eq!(raw(counted(), 0, 2).descriptor_count, 2);
    assert_eq!(raw(counted().count("textures", 100), 1, 0).descriptor_count, 100);
}

#[test]
fn binding_flags_add_up_and_reach_their_set() {
    let overrides =
        counted().partially_bound("textures").variable_count("textures").update_after_bind((1, 0));
    let layout = apply(overrides).unwrap();
    assert_eq!(
        layout.binding(1, 0).unwrap().flags(),
        Flags::PARTIALLY_BOUND | Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::UPDATE_AFTER_BIND
    );
    assert_eq!(
        layout.sets()[1].flags(),
        vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL
    );
    assert!(layout.sets()[0].flags().is_empty());
}

#[test]
fn wider_stages_spare_input_attachments() {
    let wide = || counted().all_stages(Stages::VERTEX);
    assert_eq!(raw(wide(), 0, 0).stage_flags, Stages::VERTEX | Stages::FRAGMENT);
    assert_eq!(raw(wide(), 2, 0).stage_flags, Stages::FRAGMENT);
}

#[test]
fn push_descriptors_take_no_room_in_a_pool() {
    let sizes = apply(counted().push_descriptors(0)).unwrap().pool_sizes();
    assert_eq!(
        Vec::from_iter(sizes.iter().map(|size| (size.ty, size.descriptor_count))),
        [(Type::COMBINED_IMAGE_SAMPLER, 8), (Type::INPUT_ATTACHMENT, 1)]
    );
}

#[test]
fn push_constants_are_widened_to_whole_words() {
    let layout = apply(counted().push_constants(Stages::FRAGMENT, 6..13)).unwrap();
    assert_eq!(spans(layout.push_constant_ranges()), [(Stages::FRAGMENT, 4..16)]);
}

#[test]
fn what_vulkan_forbids_is_refused_by_name() {
    let linear = |count| vec![SamplerDescription::linear(); count];
    for (overrides, name, problem) in [
        (Overrides::new(), "textures", "needs a count"),
        (counted().count("maps", 1), "maps", "the shader declares 2"),
        (counted().dynamic("maps"), "maps", "cannot be dynamic"),
        (counted().inline("particles"), "particles", "cannot be inline"),
        (counted().inline("object").count("object", 4), "object", "has no count"),
        (counted().variable_count("maps"), "maps", "not the last binding"),
        (counted().update_after_bind("previous"), "previous", "cannot be updated after bind"),
        (counted().dynamic("object").update_after_bind("maps"), "object", "updated after bind"),
        (counted().dynamic("object").push_descriptors(0), "object", "push descriptors cannot"),
        (counted().inline("object").push_descriptors(0), "object", "push descriptors cannot"),
        (counted().variable_count("textures").push_descriptors(1), "textures", "push descriptor"),
        (counted().stages("previous", Stages::VERTEX), "previous", "only the fragment stage"),
        (counted().immutable_samplers("object", linear(1)), "object", "takes no sampler"),
        (counted().immutable_samplers("maps", linear(3)), "maps", "or one for each"),
        (counted().immutable_samplers("shadow", linear(1)), "shadow", "its immutable sampler"),
    ] {
        assert_error(apply(overrides), &[&format!("`{name}`"), problem]);
    }
    assert_error(apply(counted().push_descriptors(u32::MAX)), &["past the limit"]);
}

/// Its single stages are valid only on a device with their extensions.
#[test]
fn all_stages_stay_one_range_of_push_constants() {
    let all = ash::vk::ShaderStageFlags::ALL;
    let mut layout = crate::merged(&["scale.comp"]);
    layout.apply(&Overrides::new().push_constants(all, 8..16), &[]).unwrap();
    layout.reserve_depth_bounds(16);
    assert_eq!(crate::spans(layout.push_constant_ranges()), [(all, 0..24)]);

    let nearly_all = crate::range(all & !ash::vk::ShaderStageFlags::VERTEX, 0..4);
    let by_hand = ashpipe_layout::LayoutDescription::new([], &[nearly_all]);
    testkit::assert_error(by_hand.check(&[]), &["stages that ashpipe does not know"]);
}
