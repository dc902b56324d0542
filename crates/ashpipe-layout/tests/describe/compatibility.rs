//! Up to which set two layouts are compatible, and why not further.

use ash::vk::{DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::{BindingDescription, LayoutDescription, SamplerDescription, SetDescription};

use crate::{merged, set_of};

fn uniforms(stages: Stages) -> SetDescription {
    set_of(&[(Type::UNIFORM_BUFFER, 1, stages)])
}

/// Compares two layouts that have the same set 0, and then these.
fn after_one_set(one: Option<SetDescription>, other: SetDescription) -> String {
    let layout =
        |second| LayoutDescription::new([uniforms(Stages::ALL)].into_iter().chain(second), &[]);
    let one = layout(one);
    let other = layout(Some(other));
    assert_eq!([one.compatibility(&other).sets, other.compatibility(&one).sets], [1, 1]);
    one.compatibility(&other).obstacle.unwrap()
}

#[test]
fn equal_layouts_are_compatible_throughout() {
    let compatibility = merged(&["add.comp"]).compatibility(&merged(&["add.comp"]));
    assert_eq!((compatibility.sets, &*compatibility.to_string()), (2, "compatible throughout"));
}

#[test]
fn other_push_constants_leave_no_set_compatible() {
    assert_eq!(
        merged(&["add.comp", "scale.comp"]).compatibility(&merged(&["add.comp"])).to_string(),
        "compatible for no set: the push constants differ: bytes 0..4 for compute against none"
    );
}

#[test]
fn the_first_difference_is_named() {
    let vertex = || uniforms(Stages::VERTEX);
    assert_eq!(
        after_one_set(Some(vertex()), uniforms(Stages::FRAGMENT)),
        "in set 1, binding 0 is 1 x UNIFORM_BUFFER for vertex against 1 x UNIFORM_BUFFER for fragment"
    );
    assert_eq!(after_one_set(None, vertex()), "only one of them has a set 1");
    assert!(after_one_set(Some(SetDescription::default()), vertex()).contains("is absent against"));
    assert!(after_one_set(Some(vertex()), vertex().with_push_descriptors()).contains("PUSH_DESC"));
}

#[test]
fn immutable_samplers_are_part_of_a_set() {
    let sampler = BindingDescription::new(0, Type::SAMPLER, 1, Stages::FRAGMENT);
    let [nearest, linear] = [SamplerDescription::nearest(), SamplerDescription::linear()]
        .map(|own| SetDescription::new([sampler.clone().with_samplers([own])]));
    assert_eq!(
        after_one_set(Some(nearest), linear),
        "in set 1, binding 0 has other immutable samplers"
    );
}
