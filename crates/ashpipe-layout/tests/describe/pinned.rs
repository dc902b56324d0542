//! A layout that was written by hand is checked against Vulkan's rules and the shaders.

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::{BindingDescription, LayoutDescription, LinkError, SetDescription};
use testkit::assert_error;

use crate::{entries, range, set_of};

/// Checks a layout for `add.comp` that has this in place of its uniform buffer.
fn with_frame(ty: Type, count: u32, stages: Stages) -> Result<(), LinkError> {
    let sets = [set_of(&[(ty, count, stages)]), set_of(&[(Type::STORAGE_BUFFER, 1, Stages::ALL)])];
    LayoutDescription::new(sets, &[]).check(&entries(&["add.comp"]))
}

/// Checks ranges for `color.frag`, which reads bytes 0 to 16.
fn with_ranges(ranges: &[vk::PushConstantRange]) -> Result<(), LinkError> {
    LayoutDescription::new([], ranges).check(&entries(&["color.frag"]))
}

#[test]
fn a_layout_may_offer_more_than_is_used() {
    assert_eq!(with_frame(Type::UNIFORM_BUFFER, 4, Stages::ALL), Ok(()));
    assert_eq!(with_frame(Type::UNIFORM_BUFFER_DYNAMIC, 1, Stages::COMPUTE), Ok(()));
    assert_eq!(with_frame(Type::INLINE_UNIFORM_BLOCK, 64, Stages::COMPUTE), Ok(()));
    assert_eq!(with_ranges(&[range(Stages::ALL, 0..128)]), Ok(()));
}

#[test]
fn a_binding_must_suit_its_variable() {
    for (ty, count, stages, problem) in [
        (Type::STORAGE_BUFFER, 1, Stages::COMPUTE, "it has STORAGE_BUFFER there"),
        (Type::UNIFORM_BUFFER, 1, Stages::VERTEX, "only vertex can see it"),
        (Type::UNIFORM_BUFFER, 0, Stages::COMPUTE, "it has 0 descriptors there"),
        (Type::INLINE_UNIFORM_BLOCK, 0, Stages::COMPUTE, "has 0 bytes, but the shader's has 4"),
    ] {
        let variable = "`frame` (set 0, binding 0) in the compute stage";
        assert_error(with_frame(ty, count, stages), &[variable, problem]);
    }
}

#[test]
fn all_that_is_missing_is_reported() {
    assert_error(
        LayoutDescription::default().check(&entries(&["scale.comp"])),
        &["3 faults", "`scale`", "`result`", "`Bias`"],
    );
}

#[test]
fn a_range_must_hold_the_whole_block() {
    assert_error(
        with_ranges(&[range(Stages::FRAGMENT, 0..12)]),
        &["`Paint`", "bytes 0..12 for fragment, but bytes 0..16 for fragment are needed"],
    );
    assert_error(with_ranges(&[range(Stages::VERTEX, 0..16)]), &["it has no range"]);
}

#[test]
fn ranges_follow_vulkans_rules() {
    for (extra, problem) in [
        (range(Stages::VERTEX, 8..8), "is empty"),
        (range(Stages::VERTEX, 0..6), "multiples of 4"),
        (range(Stages::FRAGMENT, 16..32), "in another range too"),
    ] {
        assert_error(with_ranges(&[range(Stages::FRAGMENT, 0..16), extra]), &[problem]);
    }
}

#[test]
fn sets_follow_vulkans_rules() {
    let check = |sets: &[SetDescription]| LayoutDescription::new(sets.to_vec(), &[]).check(&[]);
    let dynamic = BindingDescription::new(3, Type::UNIFORM_BUFFER_DYNAMIC, 1, Stages::ALL);
    let variable =
        dynamic.clone().with_flags(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT);
    let pushed = SetDescription::default().with_push_descriptors();

    assert_error(check(&[SetDescription::new(vec![dynamic; 2])]), &["binding 3 is given twice"]);
    assert_error(check(&[SetDescription::new([variable])]), &["cannot have a variable count"]);
    assert_error(check(&[pushed.clone(), pushed]), &["more than one set of push descriptors"]);
    assert_error(
        check(&[set_of(&[(Type::INLINE_UNIFORM_BLOCK, 6, Stages::ALL)])]),
        &["not a multiple of 4"],
    );
}
